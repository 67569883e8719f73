import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { pickedFiles } from "../client/list-files";
import { saveNamedAfter } from "../client/save-and-copy";
import { startWarmUp } from "../client/spare-worker";
import { useDrop } from "../state/use-drop";
import { ThemeContext, useTheme } from "../state/use-theme";
import { useTrace } from "../state/use-trace";
import type { View } from "../wasm/tracedrop";
import { KeyboardHelp } from "./keyboard-help";
import { Loading } from "./loading";
import { Menu } from "./menu";
import { Report, type ReportForm, type WriteReport } from "./report";
import { warmUpView } from "./warm-up";
import { Welcome } from "./welcome";

export function App() {
  const { phase, open, compare, read, fail, cancel, close } = useTrace();
  const [theme, switchTheme] = useTheme();
  const draggedOver = useDrop((files, half) => (half === "right" ? compare : open)(files));
  const pickers = { file: useRef<HTMLInputElement>(null), folder: useRef<HTMLInputElement>(null) };
  const comparePickers = { file: useRef<HTMLInputElement>(null), folder: useRef<HTMLInputElement>(null) };
  const writeReport = useRef<WriteReport>(null);
  const [titled, setTitled] = useState<{ phase: unknown; view: View }>();
  const trace = phase.state !== "ready" ? undefined : titled?.phase === phase ? titled.view : phase.firstView;
  const canCompare = trace !== undefined;

  useLayoutEffect(() => startWarmUp(warmUpView), []);

  useEffect(() => {
    document.title = trace ? `${trace.name} · tracedrop` : "tracedrop";
  }, [trace]);

  function inputs({ file, folder }: typeof pickers, take: typeof open) {
    function onChange({ currentTarget: picker }: { currentTarget: HTMLInputElement }) {
      if (picker.files) take(pickedFiles(picker.files));
      // Otherwise picking the same file again would be no change.
      picker.value = "";
    }
    return (
      <>
        <input ref={file} type="file" multiple hidden onChange={onChange} />
        <input ref={folder} type="file" {...{ webkitdirectory: true }} hidden onChange={onChange} />
      </>
    );
  }

  const compareActions = {
    "With files…": () => void comparePickers.file.current?.click(),
    "With a folder…": () => void comparePickers.folder.current?.click(),
  };

  const saving = (form: ReportForm, ending: string) => async () => {
    const text = await writeReport.current?.(form).catch(fail);
    return text && trace ? void saveNamedAfter(trace.name, `report.${ending}`, new Uint8Array(text)) : undefined;
  };
  const saveActions = {
    "As HTML, with charts": saving("html", "html"),
    "As Markdown": saving("markdown", "md"),
    "As JSON, to open again": saving("json", "json"),
  };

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
          {inputs(pickers, open)}
          {canCompare && inputs(comparePickers, compare)}
          {trace && <Menu title="Save" label="Save the report" actions={saveActions} />}
          {canCompare && <Menu title="Compare" actions={compareActions} />}
          <button type="button" onClick={() => pickers.file.current?.click()}>
            Open files
          </button>
          <button type="button" onClick={() => pickers.folder.current?.click()}>
            Open folder
          </button>
          <button type="button" onClick={switchTheme}>
            {theme === "dark" ? "Light" : "Dark"}
          </button>
          <KeyboardHelp />
        </div>
      </header>
      {phase.state === "ready" && (
        <Report
          writeReport={writeReport}
          opened={phase}
          reread={read}
          onTitle={(view) => view !== trace && setTitled({ phase, view })}
          onError={fail}
        />
      )}
      {phase.state === "loading" && <Loading progress={phase} onCancel={cancel} />}
      {(phase.state === "idle" || phase.state === "error") && (
        <Welcome
          error={phase.state === "error" ? phase.message : undefined}
          onPick={() => pickers.file.current?.click()}
          onOpen={open}
        />
      )}
      {draggedOver && (
        <div class="drop-cover">
          <div data-aimed={!canCompare || draggedOver === "left"}>Drop to open</div>
          {canCompare && <div data-aimed={draggedOver === "right"}>Drop to compare</div>}
        </div>
      )}
    </ThemeContext.Provider>
  );
}
