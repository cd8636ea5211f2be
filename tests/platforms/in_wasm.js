// in_wasm.js OPTIONS -i INPUT -o OUTPUT: runs a job in the WebAssembly module, as the command would.
import { readFileSync, writeFileSync } from 'node:fs';
import { open } from '../../build/wasm/module/index.js';

const [options, , input, , output] = process.argv.slice(2);
const db = await open();
db.writeFile('in', readFileSync(input));
db.query("SELECT * FROM secsort_file_write('in', 'out', ?)", [options]);
writeFileSync(output, db.readFile('out'));
