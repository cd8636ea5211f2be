// Keeps a database's files the same as those in a test's scratch folder.
import * as fs from 'node:fs';

// A file may change again with no change of its time, within one tick of the kernel's clock.
const SETTLED_MILLISECONDS = 50;

/** Every path under the prefix, each folder before what it holds. Folders end in a slash. */
function walk(namesIn, prefix = '') {
  return namesIn(prefix || '.').flatMap((name) =>
    name.endsWith('/') ? [prefix + name, ...walk(namesIn, prefix + name)] : [prefix + name],
  );
}

function pathsOnDisk(folder) {
  return walk((path) =>
    fs
      .readdirSync(`${folder}/${path}`, { withFileTypes: true })
      .filter((entry) => entry.isFile() || entry.isDirectory())
      .map((entry) => entry.name + (entry.isFile() ? '' : '/')),
  );
}

export class Mirror {
  #db;
  /** For each path that both sides have, what the copy on disk looked like. */
  #stamps = new Map();

  constructor(db) {
    this.#db = db;
  }

  /** Forgets the paths that are not among these, and returns them, innermost first. */
  #takeRemoved(paths) {
    const present = new Set(paths);
    const removed = [...this.#stamps.keys()].filter((path) => !present.has(path));
    for (const path of removed) this.#stamps.delete(path);
    return removed.reverse();
  }

  copyIn(folder) {
    const paths = pathsOnDisk(folder);
    for (const path of this.#takeRemoved(paths)) this.#db.removeFile(path);
    for (const path of paths) {
      const { ctimeMs, size } = fs.statSync(`${folder}/${path}`);
      const stamp = `${ctimeMs} ${size}`;
      if (this.#stamps.get(path) === stamp) continue;
      this.#stamps.set(path, Date.now() - ctimeMs > SETTLED_MILLISECONDS ? stamp : null);
      if (path.endsWith('/')) {
        this.#db.writeFile(`${path}.keep`, '');
        this.#db.removeFile(`${path}.keep`);
      } else {
        this.#db.writeFile(path, fs.readFileSync(`${folder}/${path}`));
      }
    }
  }

  copyOut(folder) {
    const paths = walk((path) => this.#db.listFiles(path));
    for (const path of this.#takeRemoved(paths))
      fs.rmSync(`${folder}/${path}`, { recursive: true });
    for (const path of paths) {
      const onDisk = `${folder}/${path}`;
      const isKnown = this.#stamps.has(path);
      if (!isKnown) this.#stamps.set(path, null);
      if (path.endsWith('/')) {
        fs.mkdirSync(onDisk, { recursive: true });
        continue;
      }
      const bytes = this.#db.readFile(path);
      if (!isKnown || !fs.readFileSync(onDisk).equals(bytes)) fs.writeFileSync(onDisk, bytes);
    }
  }
}
