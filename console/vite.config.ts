import react from '@vitejs/plugin-react';
import license from 'rollup-plugin-license';
import { defineConfig } from 'vite';

const outDir = '../build/console';

export default defineConfig({
  logLevel: 'warn',
  plugins: [react(), license({ thirdParty: { output: `${outDir}/licenses.txt` } })],
  build: {
    outDir,
    emptyOutDir: true,
    target: 'es2022',
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
  },
  // The server compares Origin with Host, so the proxy must leave Host alone.
  server: { proxy: { '/api': { target: process.env.CUBIT_URL ?? 'http://127.0.0.1:7070' } } },
});
