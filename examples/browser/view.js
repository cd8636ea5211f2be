// Reads the form and draws the tables. Text from a file only ever becomes a text node.

/** @import { Job, Role } from './sql.js' */
/** @import { Actions } from './worker.js' */

/** @type {Record<Role, string>} */
const ROLE_TITLES = { key: 'Group by', list: 'List', order: 'Order by', sum: 'Sum' };
const ROLES = /** @type {Role[]} */ (Object.keys(ROLE_TITLES));
const FLAGS = /** @type {const} */ (['desc', 'distinct', 'count']);
const FIELDS = /** @type {const} */ (['limit', 'where', 'more']);

/**
 * An element of the page, typed as the control that most are.
 * @param {string} id
 */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {(Node | string)[]} children
 * @returns {NoInfer<HTMLElementTagNameMap[Tag]>}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {Role} role */
const boxesOf = (role) => /** @type {HTMLInputElement[]} */ ([...document.getElementsByName(role)]);

/** @returns {Job} */
export function readJob() {
  /** @param {Role} role */
  const ticked = (role) =>
    boxesOf(role)
      .filter((box) => box.checked)
      .map((box) => box.value);
  /** @type {Job} */
  const job = { roles: { key: [], list: [], order: [], sum: [] } };
  for (const role of ROLES) job.roles[role] = ticked(role);
  for (const flag of FLAGS) job[flag] = byId(flag).checked;
  for (const field of FIELDS) job[field] = byId(field).value.trim();
  return job;
}

/** @param {Job} job */
export function showJob(job) {
  for (const role of ROLES) {
    for (const box of boxesOf(role)) box.checked = job.roles[role].includes(box.value);
  }
  for (const flag of FLAGS) byId(flag).checked = job[flag] ?? false;
  for (const field of FIELDS) byId(field).value = job[field] ?? '';
}

/** @param {ReturnType<Actions['describe']>} columns */
export function showColumns(columns) {
  const rows = columns.map(({ name, kind, example }) => {
    const boxes = ROLES.map((role) =>
      make('input', {
        type: 'checkbox',
        name: role,
        value: name,
        ariaLabel: `${ROLE_TITLES[role]} ${name}`,
      }),
    );
    const title = make(
      'th',
      { scope: 'row', title: name },
      name,
      make('small', {}, `${kind} · ${example}`),
    );
    return make('tr', {}, title, ...boxes.map((box) => make('td', {}, box)));
  });
  document.querySelector('#columns tbody')?.replaceChildren(...rows);
  byId('job').hidden = !columns.length;
}

/** @param {unknown} value */
const isNumber = (value) => typeof value === 'number' || typeof value === 'bigint';

/**
 * Lets a list wrap between its items, not inside one. A break at every comma is slow to draw.
 * @param {string} text
 */
const breakable = (text) =>
  (text.match(/.{10,}?,|.+/gs) ?? []).flatMap((item) => [item, make('wbr')]);

/** @param {Pick<ReturnType<Actions['preview']>, 'columns' | 'rows'>} result */
export function showResult({ columns, rows }) {
  const classes = columns.map((_, i) => (rows.some((row) => isNumber(row[i])) ? 'number' : ''));
  const head = make(
    'tr',
    {},
    ...columns.map((name, i) => make('th', { className: classes[i] }, name)),
  );
  const body = rows.map((row) => {
    const cells = row.map((value, i) =>
      make(
        'td',
        { className: value === null ? `${classes[i]} null` : classes[i] },
        ...breakable(String(value ?? 'NULL')),
      ),
    );
    return make('tr', {}, ...cells);
  });
  byId('result').replaceChildren(make('thead', {}, head), make('tbody', {}, ...body));
}

/**
 * @param {'file-error' | 'job-error'} id
 * @param {string} message empty to take the last one away
 */
export function showError(id, message) {
  byId(id).textContent = message;
  byId(id).hidden = !message;
}
