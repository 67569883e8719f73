import { useEffect, useRef } from "preact/hooks";
import { pickedFiles } from "../files";
import { useDrop } from "../state/use-drop";
import { ThemeContext, useTheme } from "../state/use-theme";
import { useTrace } from "../state/use-trace";
import { Loading } from "./loading";
import { Report } from "./report";
import { Welcome } from "./welcome";

export function App() {
  const { phase, open, read, fail, cancel, close } = useTrace();
  const [theme, switchTheme] = useTheme();
  const isDraggedOver = useDrop(open);
  const filePicker = useRef<HTMLInputElement>(null);
  const folderPicker = useRef<HTMLInputElement>(null);
  const trace = phase.state === "ready" ? phase.firstView : undefined;

  useEffect(() => {
    document.title = trace ? `${trace.name} · tracedrop` : "tracedrop";
  }, [trace]);

  function openPicked({ currentTarget: picker }: { currentTarget: HTMLInputElement }) {
    if (picker.files?.length) open(pickedFiles(picker.files));
    // Otherwise picking the same file again would be no change.
    picker.value = "";
  }

  return (
    <ThemeContext.Provider value={theme}>
      <header class="top">
        <button type="button" class="brand" title="Back to the start" onClick={close}>
          tracedrop
        </button>
        {trace && (
          <div class="trace">
            <h1 title={trace.name}>{trace.name}</h1>
            <span>{trace.facts.join(" · ")}</span>
          </div>
        )}
        <div class="actions">
          <input ref={filePicker} type="file" multiple hidden onChange={openPicked} />
          <input ref={folderPicker} type="file" {...{ webkitdirectory: true }} hidden onChange={openPicked} />
          <button type="button" onClick={() => filePicker.current?.click()}>
            Open files
          </button>
          <button type="button" onClick={() => folderPicker.current?.click()}>
            Open folder
          </button>
          <button type="button" onClick={switchTheme}>
            {theme === "dark" ? "Light" : "Dark"}
          </button>
        </div>
      </header>
      {phase.state === "ready" && <Report opened={phase} reread={read} onError={fail} />}
      {phase.state === "loading" && <Loading progress={phase} onCancel={cancel} />}
      {(phase.state === "idle" || phase.state === "error") && (
        <Welcome
          error={phase.state === "error" ? phase.message : undefined}
          onPick={() => filePicker.current?.click()}
          onOpen={open}
        />
      )}
      {isDraggedOver && <div class="drop-cover">Drop to open</div>}
    </ThemeContext.Provider>
  );
}
