import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const password = 'correct horse';

const program = fileURLToPath(new URL('../../build/cubit', import.meta.url));

export const shops = ['Berlin', 'Lyon', 'Osaka', 'Recife'];

/** 6,000 sales on each of the first four days of 2024. */
export const sales = Array.from({ length: 24_000 }, (_, index) => ({
  dt: `2024-01-0${1 + Math.floor(index / 6000)}`,
  shop_id: index % 4,
  channel: ['app', 'shop', 'web'][index % 3],
  product: index % 997,
  amount: 1 + (index % 89),
}));

const csv = (rows: object[]) =>
  [Object.keys(rows[0]), ...rows.map(Object.values)].map((row) => `${row.join()}\n`).join('');

/** A real `cubit serve`, in a temporary folder that has sales.csv and shops.csv. */
export async function startServer() {
  const folder = await mkdtemp(join(tmpdir(), 'cubit-console-'));
  await writeFile(join(folder, 'sales.csv'), csv(sales));
  await writeFile(join(folder, 'shops.csv'), csv(shops.map((city, id) => ({ id, city }))));
  const child = spawn(program, ['--home', 'home', 'serve', '--port', '0', '--pg-port', '0'], {
    cwd: folder,
    env: { ...process.env, CUBIT_ADMIN_PASSWORD: password },
  });
  const exited = once(child, 'exit');
  const url = await new Promise<string>((resolve, reject) => {
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        const found = /Listening on (http:\S+) /.exec((output += text));
        if (found) resolve(found[1]);
      });
    }
    exited.then(() => reject(new Error(output)), reject);
  });

  /** As ADMIN. A refusal is thrown. */
  async function call(method: string, path: string, body?: object) {
    const response = await fetch(`${url}/api${path}`, {
      method,
      headers: { Authorization: `Basic ${btoa(`ADMIN:${password}`)}`, 'Content-Type': 'application/json' },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text && JSON.parse(text);
  }

  async function stop() {
    child.kill();
    await exited;
    await rm(folder, { recursive: true });
  }

  return { url, folder, call, stop };
}

export type Server = Awaited<ReturnType<typeof startServer>>;
