// Turns what the visitor chose into SQL. Names and typed text always end up inside quotes.

/** @typedef {'key' | 'list' | 'order' | 'sum'} Role */
/**
 * @typedef {object} Job
 * @property {Record<Role, string[]>} roles The names of the columns that have each role.
 * @property {boolean} [desc]
 * @property {boolean} [distinct]
 * @property {boolean} [count]
 * @property {string} [limit]
 * @property {string} [where]
 * @property {string} [more]
 */

/** @param {string} text */
const quoteText = (text) => `'${text.replaceAll("'", "''")}'`;

/** @param {string} name */
export const quoteName = (name) => `"${name.replaceAll('"', '""')}"`;

/**
 * To secsort, a path such as `-` or `(a)` is no file's name.
 * @param {File} file
 */
export const pathOf = (file) => (/^[\p{L}\p{N}]/u.test(file.name) ? file.name : `./${file.name}`);

/** @param {string[]} items */
const listOf = (items) => (items.length === 1 ? items[0] : `(${items.join(', ')})`);

/**
 * @param {Job} job
 * @param {string} reading options that say how to read the file
 */
export function optionsOf({ roles, desc, distinct, count, limit, where, more }, reading) {
  const values = [
    ...roles.list.map(quoteName),
    ...roles.sum.map((name) => `sum(${quoteName(name)})`),
    ...(count || !(roles.list.length || roles.sum.length) ? ['count()'] : []),
  ];
  const options = [
    where && `where=(${where})`,
    `key=${listOf(roles.key.map(quoteName))}`,
    `value=${listOf(values)}`,
    roles.order.length && `order=${listOf(roles.order.map(quoteName))}`,
    desc && 'desc',
    distinct && 'distinct',
    limit && `limit=${limit}`,
    more,
    reading,
  ];
  return options.filter(Boolean).join(', ');
}

/**
 * @param {string} table
 * @param {'secsort_file' | 'secsort_read'} module
 * @param {File} file
 * @param {string} options
 */
export function createSql(table, module, file, options) {
  const source = quoteText(pathOf(file));
  return `CREATE VIRTUAL TABLE temp.${table} USING ${module}(${source},\n  ${quoteText(options)});`;
}
