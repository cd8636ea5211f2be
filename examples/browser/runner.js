// Hands the worker one request at a time. Only the newest matters, so it displaces any other.

/** @import { Actions, Request } from './worker.js' */

// Ending the worker is the only way to stop a job, and the next one must then read the file anew.
// So a job gets this long to finish by itself.
const GRACE_MILLISECONDS = 400;

/** What a displaced request is rejected with. */
export const STOPPED = new Error('Stopped.');

export class Runner {
  /** @type {Worker | null} */
  #worker = null;
  /** @type {Promise<unknown> | null} */
  #running = null;
  #newest = new AbortController();

  /** Stops whatever is running or waiting. */
  stop() {
    this.#newest.abort();
    if (this.#running) this.#endWorker();
  }

  #endWorker() {
    this.#worker?.terminate();
    this.#worker = this.#running = null;
  }

  /**
   * @template {keyof Actions} Action
   * @param {Request & { action: Action }} request
   * @returns {Promise<ReturnType<Actions[Action]>>}
   */
  run(request) {
    this.#newest.abort();
    this.#newest = new AbortController();
    const { signal } = this.#newest;
    return new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => reject(STOPPED));
      const grace = new Promise((ended) => setTimeout(ended, GRACE_MILLISECONDS));
      Promise.race([this.#running, grace]).then(async () => {
        if (signal.aborted) return;
        if (this.#running) this.#endWorker();
        const { result, error } = await this.#send(request);
        if (error === undefined) resolve(result);
        else reject(new Error(error));
      });
    });
  }

  /**
   * @param {Request} request
   * @returns {Promise<{ result?: any, error?: string }>}
   */
  #send(request) {
    const worker = (this.#worker ??= new Worker(new URL('worker.js', import.meta.url), {
      type: 'module',
    }));
    const reply = new Promise((resolve) => {
      worker.onmessage = ({ data }) => {
        this.#running = null;
        resolve(data);
      };
      worker.onerror = ({ message }) => {
        this.#endWorker();
        resolve({ error: message || 'This browser could not start the worker.' });
      };
    });
    this.#running = reply;
    worker.postMessage(request);
    return reply;
  }
}
