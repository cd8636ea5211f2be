// The page: a file gives columns, the form gives options, and each change runs the job again.
import { Runner, STOPPED } from './runner.js';
import { createSql, optionsOf } from './sql.js';
import { byId, make, readJob, showColumns, showError, showJob, showResult } from './view.js';

/** @import { Job } from './sql.js' */
/** @import { Actions } from './worker.js' */

const TYPING_MILLISECONDS = 300;
const SAMPLE = 'orders.csv';

/** @type {Record<string, Job>} */
const EXAMPLES = {
  'In date order': {
    roles: { key: ['customer'], list: ['item'], order: ['date'], sum: ['total'] },
    count: true,
  },
  'Top 2': {
    roles: { key: ['city'], list: ['item', 'total'], order: ['total'], sum: [] },
    desc: true,
    limit: '2',
  },
  'Best sellers': {
    roles: { key: ['item'], list: [], order: [], sum: ['total'] },
    count: true,
    more: 'order_groups=sum(total) desc',
  },
  Sprees: {
    roles: { key: ['customer'], list: ['date', 'item'], order: ['date'], sum: [] },
    more: 'gap=3w, having=count() > 1',
  },
};

const runner = new Runner();

/** @type {{ file: File, fileId: number, firstJob?: Job } | null} */
let source = null;
/** The reading options that the columns on show were found with. Null until the file has any. */
let describedWith = /** @type {string | null} */ (null);

const reading = () => byId('reading').value.trim();

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/**
 * Runs a request while the page shows that it is busy. Gives null if that failed or was displaced.
 * @template {keyof Actions} Action
 * @param {Action} action
 * @param {string} options
 * @param {string} status
 */
async function request(action, options, status) {
  if (!source) return null;
  const errorPlace = action === 'describe' ? 'file-error' : 'job-error';
  showError(errorPlace, '');
  showStatus(status, true);
  try {
    return await runner.run({ action, options, file: source.file, fileId: source.fileId });
  } catch (error) {
    if (error === STOPPED) return null;
    showError(errorPlace, /** @type {Error} */ (error).message);
    showStatus('', false);
    return null;
  }
}

/**
 * @param {string} text
 * @param {boolean} isBusy
 */
function showStatus(text, isBusy) {
  byId('status').textContent = text;
  byId('stop').hidden = !isBusy;
}

/**
 * A first job for any file: group by text that repeats, and list another column, in time order.
 * @param {ReturnType<Actions['describe']>} columns
 * @returns {Job}
 */
function guessJob(columns) {
  const texts = columns.filter(({ kind }) => kind === 'text');
  const key = texts.find(({ varies, repeats }) => varies && repeats) ?? columns[0];
  const others = columns.filter((column) => column !== key);
  const order = others.find(({ kind }) => kind === 'time');
  const list = others.find((column) => column !== order && column.varies) ?? others[0];
  /** @param {{ name: string } | undefined} column */
  const names = (column) => (column ? [column.name] : []);
  return {
    roles: { key: names(key), list: names(list), order: names(order), sum: [] },
    count: true,
  };
}

/** False if the file cannot be read as the options say. */
async function findColumns() {
  const options = reading();
  const columns = await request('describe', options, 'Reading the file…');
  if (!columns) return false;
  const chosen = readJob();
  const names = new Set(columns.map(({ name }) => name));
  const stillFits =
    describedWith !== null &&
    Object.values(chosen.roles)
      .flat()
      .every((name) => names.has(name));
  const firstJob = options ? undefined : source?.firstJob;
  showColumns(columns);
  showJob(stillFits ? chosen : (firstJob ?? guessJob(columns)));
  describedWith = options;
  if (columns.length) return true;
  showError('file-error', 'The file has no rows.');
  showStatus('', false);
  return false;
}

async function refresh() {
  if (!source) return;
  byId('result').classList.add('stale');
  byId('download').disabled = true;
  if (describedWith !== reading() && !(await findColumns())) return;
  showError('file-error', '');
  const options = optionsOf(readJob(), reading());
  byId('sql').textContent =
    `${createSql('result', 'secsort_file', source.file, options)}\nSELECT * FROM result;`;
  byId('copy').disabled = false;
  byId('copy').textContent = 'Copy';
  const result = await request('preview', options, 'Sorting…');
  if (!result) return;
  showResult(result);
  const shown = `${result.hasMore ? 'The first ' : ''}${counted(result.rows.length, 'row')}`;
  const time = `${Math.ceil(result.milliseconds).toLocaleString('en')} ms`;
  showStatus(`${shown}, from ${counted(result.rowsRead, 'row')} of the file, in ${time}`, false);
  byId('result').classList.remove('stale');
  byId('download').disabled = false;
}

/**
 * @param {File} file
 * @param {Job} [firstJob] given only for the sample
 */
function takeFile(file, firstJob) {
  source = { file, fileId: (source?.fileId ?? 0) + 1, firstJob };
  describedWith = null;
  byId('file-name').textContent = file.name;
  byId('file-size').textContent =
    file.size < 1e6 ? counted(file.size, 'byte') : `${(file.size / 1e6).toFixed(1)} MB`;
  byId('examples').hidden = !firstJob;
  byId('reading').value = '';
  byId('sql').textContent = '';
  byId('copy').disabled = true;
  showError('job-error', '');
  showColumns([]);
  showResult({ columns: [], rows: [] });
  refresh();
}

async function download() {
  const format = byId('format').value;
  const stem = source?.file.name.replace(/(.)(\.\w{1,5})?(\.gz|\.zst)?$/, '$1');
  const header = format === 'tsv' ? ', write_header' : '';
  const options = `${optionsOf(readJob(), reading())}, output=${format}${header}`;
  const blob = await request('write', options, 'Writing the result…');
  if (!blob) return;
  const name = `${stem}-result.${format === 'excel' ? 'csv' : format}`;
  const link = make('a', { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  showStatus(`Saved as ${name}`, false);
}

function listenToForm() {
  let timer = 0;
  byId('form').addEventListener('input', ({ target }) => {
    const input = /** @type {HTMLInputElement} */ (target);
    clearTimeout(timer);
    if (input.type === 'file') {
      if (input.files?.length) takeFile(input.files[0]);
      input.value = ''; // so that choosing the same file again reads it again
    } else {
      timer = window.setTimeout(refresh, input.type === 'text' ? TYPING_MILLISECONDS : 0);
    }
  });
  byId('form').addEventListener('submit', (event) => event.preventDefault());
  for (const [title, job] of Object.entries(EXAMPLES)) {
    const onclick = () => {
      showJob(job);
      refresh();
    };
    byId('examples').append(make('button', { type: 'button', onclick }, title));
  }
}

function listenToButtons() {
  byId('download').addEventListener('click', download);
  byId('stop').addEventListener('click', () => {
    runner.stop();
    showStatus('Stopped. Change an option to run again.', false);
  });
  byId('copy').addEventListener('click', async () => {
    getSelection()?.selectAllChildren(byId('sql'));
    // Only a secure page has a clipboard. On any other the SQL is left selected.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(byId('sql').textContent ?? '');
    byId('copy').textContent = 'Copied';
  });
}

function listenToDrops() {
  addEventListener('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    document.body.classList.add('dragging');
  });
  addEventListener('dragleave', () => document.body.classList.remove('dragging'));
  addEventListener('drop', (event) => {
    document.body.classList.remove('dragging');
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    takeFile(file);
  });
}

listenToForm();
listenToButtons();
listenToDrops();

const sample = await (await fetch(SAMPLE)).blob();
if (!source) takeFile(new File([sample], SAMPLE), Object.values(EXAMPLES)[0]);
