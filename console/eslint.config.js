import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const mayNotImport = (folder, others) => ({
  files: [`src/${folder}/**`],
  rules: { 'no-restricted-imports': ['error', { patterns: others.map((other) => `**/${other}/**`) }] },
});

export default defineConfig(
  js.configs.recommended,
  typescript.configs.strict,
  hooks.configs['recommended-latest'],
  {
    rules: {
      eqeqeq: 'error',
      'max-lines': ['error', 300],
      'no-restricted-syntax': [
        'error',
        { selector: '[name=/^(dangerouslySetInnerHTML|innerHTML)$/]', message: "Users' text stays text." },
      ],
    },
  },
  mayNotImport('api', ['design', 'features', 'app']),
  mayNotImport('design', ['features', 'app']),
  mayNotImport('features', ['app']),
);
