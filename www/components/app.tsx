import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { LISTS_BY_HANDLE, pickedFiles } from "../client/list-files";
import { startWarmUp } from "../client/spare-worker";
import { useDrop } from "../state/use-drop";
import { ThemeContext, useTheme } from "../state/use-theme";
import { useTrace } from "../state/use-trace";
import { KeyboardHelp } from "./keyboard-help";
import { Loading } from "./loading";
import { Menu } from "./menu";
import { Report, type SaveReport } from "./report";
import { warmUpView } from "./warm-up";
import { Welcome } from "./welcome";

export function App() {
  const { state, ...actions } = useTrace();
  const { open, compare, cancel, close, dismiss } = actions;
  const { progress, error } = state;
  const [theme, switchTheme] = useTheme();
  const draggedOver = useDrop((files, half) => (half === "right" ? compare : open)(files));
  const pickers = { file: useRef<HTMLInputElement>(null), folder: useRef<HTMLInputElement>(null) };
  const comparePickers = { file: useRef<HTMLInputElement>(null), folder: useRef<HTMLInputElement>(null) };
  const saveReport = useRef<SaveReport>(null);
  const [titleSlot, setTitleSlot] = useState<HTMLElement | null>(null);
  const hasReport = state.open !== undefined && !state.isAway;

  useLayoutEffect(() => startWarmUp(warmUpView), []);

  const giveTo =
    (take: typeof open) =>
    ({ currentTarget: picker }: { currentTarget: HTMLInputElement }) => {
      if (picker.files) take(pickedFiles(picker.files));
      // Otherwise picking the same file again would be no change.
      picker.value = "";
    };
  const folderTarget = (take: typeof open) =>
    LISTS_BY_HANDLE && <input type="file" {...{ webkitdirectory: true }} onChange={giveTo(take)} />;

  function inputs({ file, folder }: typeof pickers, take: typeof open) {
    return (
      <>
        <input ref={file} type="file" multiple hidden onChange={giveTo(take)} />
        <input ref={folder} type="file" {...{ webkitdirectory: true }} hidden onChange={giveTo(take)} />
      </>
    );
  }

  const compareActions = {
    "With files…": () => void comparePickers.file.current?.click(),
    "With a folder…": () => void comparePickers.folder.current?.click(),
  };

  const saveActions = {
    "As HTML, with charts": () => saveReport.current?.("html", "html"),
    "As Markdown": () => saveReport.current?.("markdown", "md"),
    "As JSON, to open again": () => saveReport.current?.("json", "json"),
  };

  return (
    <ThemeContext.Provider value={theme}>
      <header class="top">
        <button type="button" class="brand" title="Back to the start" onClick={close}>
          tracedrop
        </button>
        <div ref={setTitleSlot} class="trace" />
        <div class="actions">
          {inputs(pickers, open)}
          {hasReport && inputs(comparePickers, compare)}
          {hasReport && <Menu title="Save" label="Save the report" actions={saveActions} />}
          {hasReport && <Menu title="Compare" actions={compareActions} />}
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
      {progress && <Loading progress={progress} isOverReport={hasReport} onCancel={cancel} />}
      {error && hasReport && (
        <aside class="notice warning" aria-label="Error">
          <p role="alert">{error}</p>
          <button type="button" onClick={dismiss}>
            Dismiss
          </button>
        </aside>
      )}
      {state.open && (
        <Report
          key={state.open.drop}
          opened={state.open}
          actions={actions}
          isAway={state.isAway}
          titleSlot={titleSlot}
          saveReport={saveReport}
        />
      )}
      {!hasReport && !progress && <Welcome error={error} onPick={() => pickers.file.current?.click()} onOpen={open} />}
      <div class="drop-cover" hidden={!draggedOver}>
        <div data-aimed={!hasReport || draggedOver === "left"}>Drop to open {folderTarget(open)}</div>
        {hasReport && <div data-aimed={draggedOver === "right"}>Drop to compare {folderTarget(compare)}</div>}
      </div>
    </ThemeContext.Provider>
  );
}
