import type { NamedFile } from "../client/list-files";

/** The files that the page has handed over so far. It has one reader. */
export class Inbox {
  private readonly files: NamedFile[] = [];
  private onAdded = () => {};

  add(files: NamedFile[]) {
    for (const file of files) this.files.push(file);
    this.onAdded();
  }

  /** Gives the files at these positions, each as soon as it has arrived. */
  async *at(positions: Iterable<number>): AsyncGenerator<NamedFile> {
    for (const position of positions) {
      while (!this.files[position]) await new Promise<void>((resume) => (this.onAdded = resume));
      yield this.files[position];
    }
  }
}
