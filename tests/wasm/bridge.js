// Runs the Tcl suite's SQL on the WebAssembly module, through its public interface alone.
//
// A message is a line: a verb, and then values such as n, i-7, r0.5, and t or b before hex. Either
// side answers with `return` or `throw`, and may first make requests of its own: see sqlite3.tcl.
import { readSync, writeSync } from 'node:fs';
import { open } from '../../build/wasm/module/index.js';
import { Mirror } from './mirror.js';

const connections = new Map();
const chunk = Buffer.alloc(1 << 16);

function encode(value) {
  if (value === null) return 'n';
  if (typeof value === 'bigint') return `i${value}`;
  if (typeof value === 'number') return `r${Object.is(value, -0) ? '-0.0' : value}`;
  return (typeof value === 'string' ? 't' : 'b') + Buffer.from(value).toString('hex');
}

const decoders = {
  n: () => null,
  i: BigInt,
  r: Number,
  t: (hex) => Buffer.from(hex, 'hex').toString(),
  b: (hex) => Buffer.from(hex, 'hex'),
};

function send(verb, values) {
  const line = Buffer.from(`${[verb, ...values.map(encode)].join(' ')}\n`);
  for (let done = 0; done < line.length;) done += writeSync(1, line, done);
}

// SQLite's callbacks cannot await, so this blocks. Tcl sends one line and then waits.
function receive() {
  const pieces = [];
  while (!pieces.at(-1)?.endsWith('\n')) {
    const size = readSync(0, chunk);
    if (!size) process.exit();
    pieces.push(chunk.toString('latin1', 0, size));
  }
  const [verb, ...words] = pieces.join('').trimEnd().split(' ');
  return [verb, words.map((word) => decoders[word[0]](word.slice(1)))];
}

function serve(verb, [name, ...values]) {
  try {
    send('return', requests[verb](name, ...values) ?? []);
  } catch (error) {
    send('throw', [error.message]);
  }
}

function ask(request, ...values) {
  send(request, values);
  for (;;) {
    const [verb, answer] = receive();
    if (verb === 'return') return answer[0];
    if (verb === 'throw') throw new Error(answer[0]);
    serve(verb, answer);
  }
}

/** Takes names and values in turn. As in Tcl's binding, a variable that is not set is NULL. */
function variablesOf(words) {
  const valueOf = (name) => words.find((_, i) => i % 2 && words[i - 1] === name) ?? null;
  return new Proxy({}, { has: () => true, get: (_, name) => valueOf(name) });
}

const counted = (values) => [BigInt(values.length)].concat(values);

const requests = {
  run(name, folder, sql, ...variables) {
    const { db, mirror } = connections.get(name);
    mirror.copyIn(folder);
    try {
      const tables = db.queryTables(sql, variablesOf(variables));
      return tables.flatMap(({ columns, rows }) => counted(columns).concat(counted(rows.flat())));
    } finally {
      if (/_write|vacuum/i.test(sql)) mirror.copyOut(folder);
    }
  },
  function(name, sqlName, type, script, deterministic) {
    const compute = (...values) => ask('call', type, script, ...values);
    connections.get(name).db.createFunction(sqlName, compute, { deterministic: deterministic > 0 });
  },
  collate(name, sqlName, script) {
    connections
      .get(name)
      .db.createCollation(sqlName, (a, b) => Number(ask('call', 'text', script, a, b)));
  },
  close(name) {
    connections.get(name).db.close();
  },
};

for (;;) {
  const [verb, values] = receive();
  if (verb === 'open') {
    const db = await open({ bigints: true });
    connections.set(values[0], { db, mirror: new Mirror(db) });
    send('return', []);
  } else {
    serve(verb, values);
  }
}
