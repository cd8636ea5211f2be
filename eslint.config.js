import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build', 'dist', 'examples/browser/wasm'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'no-shadow': 'error', 'prefer-const': 'error' } },
  { files: ['js/wasm/**'], languageOptions: { globals: globals['shared-node-browser'] } },
  {
    files: ['js/node/**', 'examples/node/**', 'tests/**'],
    languageOptions: { globals: globals.node },
  },
  {
    files: ['examples/browser/**', 'tests/js/page.test.js'],
    languageOptions: { globals: globals.browser },
  },
  { files: ['examples/browser/worker.js'], languageOptions: { globals: globals.worker } },
];
