// The files that a database's SQL can name. They are held by JavaScript, outside the engine's 2 GB.
import { toBytes } from './values.js';

/** @import { Engine } from './engine.js' */

const FOLDER = '/files';

export class Files {
  #engine;
  #system;

  /** @param {Engine} engine */
  constructor(engine) {
    this.#engine = engine;
    this.#system = engine.FS;
    this.#system.mkdirTree(FOLDER);
    this.#system.chdir(FOLDER);
  }

  /**
   * Emscripten throws only a number, so this adds the path and the cause in words.
   * @template Result
   * @param {string} verb
   * @param {string} path
   * @param {() => Result} action
   */
  #attempt(verb, path, action) {
    if (typeof path !== 'string') throw new TypeError('secsort: a path must be a string');
    try {
      return action();
    } catch (error) {
      if (!(error instanceof this.#system.ErrnoError)) throw error;
      const reason = this.#engine.UTF8ToString(this.#engine._strerror(error.errno));
      throw new Error(`secsort: cannot ${verb} ${path}: ${reason}`, { cause: error });
    }
  }

  /** @param {string} path */
  #isFolder(path) {
    return this.#system.isDir(this.#system.stat(path).mode);
  }

  /** @param {string} folder */
  #namesIn(folder) {
    return this.#system.readdir(folder).filter((name) => name !== '.' && name !== '..');
  }

  /**
   * @param {string} path
   * @param {string | Uint8Array | ArrayBuffer} data
   */
  write(path, data) {
    const bytes = toBytes(data);
    this.#attempt('write', path, () => {
      this.#system.mkdirTree(path.slice(0, path.lastIndexOf('/') + 1));
      this.#system.writeFile(path, bytes);
    });
  }

  /** @param {string} path */
  read(path) {
    return this.#attempt('read', path, () => this.#system.readFile(path));
  }

  /** @param {string} folder */
  list(folder) {
    return this.#attempt('list', folder, () =>
      this.#namesIn(folder)
        .sort()
        .map((name) => (this.#isFolder(`${folder}/${name}`) ? `${name}/` : name)),
    );
  }

  /** @param {string} path */
  remove(path) {
    this.#attempt('remove', path, () => {
      if (!this.#isFolder(path)) return this.#system.unlink(path);
      for (const name of this.#namesIn(path)) this.remove(`${path}/${name}`);
      this.#system.rmdir(path);
    });
  }
}
