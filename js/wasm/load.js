// Fetches and compiles the WebAssembly once, and starts an engine for each database.
import createEngine from './engine.js';

/** @import { Engine } from './engine.js' */

/** @type {Map<string, Promise<WebAssembly.Module>>} */
const compiledByUrl = new Map();

/** @param {URL} url */
async function download(url) {
  // Node's fetch() reads no files. Asking for its module this way leaves bundlers nothing to find.
  if (url.protocol === 'file:' && globalThis.process?.getBuiltinModule) {
    return globalThis.process.getBuiltinModule('node:fs/promises').readFile(url);
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`secsort: cannot load ${url}: HTTP ${response.status}`);
  return response.arrayBuffer();
}

/**
 * Streaming compilation would need the server to know the MIME type.
 * @param {URL} url
 */
function compile(url) {
  let compiled = compiledByUrl.get(url.href);
  if (!compiled) {
    compiled = download(url).then((bytes) => WebAssembly.compile(bytes));
    compiledByUrl.set(url.href, compiled);
    compiled.catch(() => compiledByUrl.delete(url.href));
  }
  return compiled;
}

/**
 * @param {string | URL} [location] of engine.wasm
 * @returns {Promise<Engine>}
 */
export async function startEngine(location = new URL('engine.wasm', import.meta.url)) {
  const module = await compile(new URL(location, globalThis.location?.href ?? import.meta.url));
  return new Promise((resolve, reject) => {
    createEngine({
      instantiateWasm: (imports, use) => WebAssembly.instantiate(module, imports).then(use, reject),
      // Standard input is empty. Left to itself, Emscripten would open a prompt for it.
      stdin: () => null,
    }).then(resolve, reject);
  });
}
