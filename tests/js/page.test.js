// examples/browser in headless Chromium, from a server that sends no special headers.
// CHROMIUM names the browser. With SCREENSHOT=docs/page.png, the first view is saved there.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { chromium } from 'playwright-core';

const TYPES = { '.html': 'text/html', '.css': 'text/css', '.js': 'text/javascript' };

const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url, 'http://localhost');
  const body = await readFile(`examples/browser${pathname}`).catch(() => null);
  response.writeHead(body ? 200 : 404, {
    'Content-Type': TYPES[extname(pathname)] ?? 'text/plain',
  });
  response.end(body);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${server.address().port}`;

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM || execSync('command -v chromium').toString().trim(),
  args: [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--no-first-run',
  ],
});
after(async () => {
  await browser.close();
  server.close();
});

/** Opens the page for one test, which fails on any uncaught error or request to another origin. */
async function visit(context) {
  const page = await browser.newPage({ viewport: { width: 1180, height: 750 } });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => request.url().startsWith(origin) || faults.push(request.url()));
  context.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`${origin}/index.html`);
  await resultOf(page, 'orders.csv');
  return page;
}

/** The rows on show, headings first, once the job whose SQL holds this text has ended. */
async function resultOf(page, inSql) {
  await page.locator('#sql', { hasText: inSql }).waitFor();
  await page.locator('#result:not(.stale) th').first().waitFor();
  return page.$$eval('#result tr', (rows) =>
    rows.map((row) => [...row.cells].map((cell) => cell.textContent)),
  );
}

const choose = (page, name, content) =>
  page.setInputFiles('#file', { name, mimeType: 'text/csv', buffer: Buffer.from(content) });

async function download(page, format) {
  await page.selectOption('#format', format);
  const [saved] = await Promise.all([page.waitForEvent('download'), page.click('#download')]);
  return [saved.suggestedFilename(), await text(await saved.createReadStream())];
}

test('the sample is ready, and each example runs', async (context) => {
  const page = await visit(context);
  const rows = await resultOf(page, 'order="date"');
  assert.deepEqual(rows[0], ['customer', 'item', 'sum_total', 'count']);
  assert.equal(rows.length, 1 + 10);
  assert.match(await page.textContent('#columns'), /date\s*time.*total\s*number/s);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  for (const [title, inSql] of [
    ['Top 2', 'limit=2'],
    ['Best sellers', 'order_groups'],
    ['Sprees', 'gap='],
  ]) {
    await page.getByRole('button', { name: title }).click();
    assert.ok((await resultOf(page, inSql)).length > 2, title);
  }
});

test('a dropped file is sorted as the options say, and saved', async (context) => {
  const page = await visit(context);
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(['name;score\nal;10\nbo;2\nal;9\nal;11\n'], 'scores.csv'));
    return transfer;
  });
  await page.dispatchEvent('body', 'drop', { dataTransfer });
  assert.deepEqual(await resultOf(page, 'scores.csv'), [
    ['name', 'score', 'count'],
    ['al', '9,10,11', '3'],
    ['bo', '2', '1'],
  ]);
  await page.getByLabel('Descending').check();
  await page.getByLabel('Count').uncheck();
  await page.fill('#limit', '2');
  await page.fill('#where', "name = 'al'");
  assert.deepEqual(await resultOf(page, "name = ''al''"), [
    ['name', 'score'],
    ['al', '11,10'],
  ]);
  assert.deepEqual(await download(page, 'csv'), ['scores-result.csv', 'name,score\nal,"11,10"\n']);
  assert.deepEqual(await download(page, 'tsv'), ['scores-result.tsv', 'name\tscore\nal\t11,10\n']);
  assert.match((await download(page, 'excel'))[1], /al,"=""11,10"""\r\n$/);
  assert.equal(JSON.parse((await download(page, 'jsonl'))[1]).name, 'al');
});

test('a new file is grouped by a column that repeats', async (context) => {
  const page = await visit(context);
  await choose(page, 'sales.csv', 'id,shop,buyer\nA3,x,al\nA2,x,bo\nA1,x,al\n');
  assert.deepEqual((await resultOf(page, 'sales.csv'))[1], ['al', 'A1,A3', '2']);
});

test('errors show where their cause is, and go once it is mended', async (context) => {
  const page = await visit(context);
  await page.fill('#more', 'dsec');
  assert.match(await page.textContent('#job-error:visible'), /unknown option 'dsec'/);
  assert.ok(await page.isDisabled('#download'));

  await choose(page, 'old.csv', Buffer.from('name,score\nZoë,10\nZoë,9\n', 'latin1'));
  assert.match(await page.textContent('#file-error:visible'), /encoding=/);
  await page.fill('#reading', 'encoding=latin1');
  assert.deepEqual((await resultOf(page, 'latin1'))[1], ['Zoë', '9,10', '2']);
  assert.equal(await page.locator('.error:visible').count(), 0);

  await choose(page, 'empty.csv', '');
  assert.match(await page.textContent('#file-error:visible'), /no rows|empty/);
});

test('names and cells stay text, in the page and in the SQL', async (context) => {
  const page = await visit(context);
  const [key, value, cell] = ["<b>it's</b>", 'a "b"), c; --', '<img src=x>'];
  await choose(page, "(<i>o'clock*).csv", `${key},"a ""b""), c; --"\n${cell},10\n${cell},9\n`);
  assert.deepEqual(await resultOf(page, "(<i>o''clock*).csv"), [
    [key, value, 'count'],
    [cell, '9,10', '2'],
  ]);
  await page.fill('#more', "<b>'); SELECT 1; --");
  assert.match(await page.textContent('#job-error:visible'), /^secsort: /);
  assert.equal(await page.locator('b, i, img').count(), 0);
});

test('a long job leaves the page alive, and can be stopped or displaced', async (context) => {
  const page = await visit(context);
  const rows = Array.from({ length: 500_000 }, (_, i) => `k${i % 300},${i}\n`);
  await choose(page, 'large.csv', `key,number\n${rows.join('')}`);
  const shown = await resultOf(page, 'large.csv');
  assert.equal(shown.length, 1 + 200);
  assert.match(shown[1][1], /^0,300,600,.{390}…$/);
  assert.match(await page.textContent('#status'), /^The first 200 rows, from 500,000 rows/);

  const forHours = 'length(randomblob(1e7 + number))';
  await page.fill('#where', forHours);
  await page.locator('#sql', { hasText: forHours }).waitFor();
  await page.click('#stop');
  assert.match(await page.textContent('#status'), /^Stopped/);
  await page.getByLabel('Descending').check();
  await page.locator('#sql', { hasText: 'desc' }).waitFor();
  await page.fill('#where', 'number < 2');
  assert.deepEqual((await resultOf(page, 'number < 2')).slice(1), [
    ['k0', '0', '1'],
    ['k1', '1', '1'],
  ]);
});
