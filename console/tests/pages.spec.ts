import { execFileSync } from 'node:child_process';
import {
  button,
  expect,
  expectAccessible,
  field,
  heading,
  link,
  rowsOf,
  runQuery,
  tab,
  test,
} from './fixtures';

test('the form and the YAML are one definition', async ({ page, shop, server }) => {
  const yaml = (dimension: string) =>
    `cubes:\n  totals:\n    model: star\n    dimensions: [dt, ${dimension}]\n    measures: [SUM(amount)]\n    settings: {threads: 1}\n`;
  await page.goto(`/p/${shop}/cubes/totals/edit`);
  await tab(page, 'YAML').click();
  await field(page, 'YAML').fill(yaml('cty'));
  await expect(page.getByRole('alert')).toContainText(/Line 4: .*cty/);
  await expectAccessible(page);
  await field(page, 'YAML').fill(yaml('city'));
  await tab(page, 'Design').click();
  await expect(button(page, 'channel')).toHaveAttribute('aria-pressed', 'false');

  await field(page, 'Retention').fill('soon');
  await expect(field(page, 'Retention')).toHaveAccessibleDescription(/soon/);
  await expect(button(page, 'Save cube')).toBeDisabled();
  await field(page, 'Retention').fill('9000d');
  await button(page, 'Save cube').click();
  await expect(heading(page)).toHaveText('totals');
  const { cubes } = await server.call('GET', `/projects/${shop}/definitions?cube=totals`);
  expect(cubes.totals).toMatchObject({
    dimensions: ['dt', 'city'],
    retention: '9000d',
    settings: { threads: '1' },
  });
});

test('a query that missed leads to advice, and that to a cube that answers it', async ({ page, shop }) => {
  const sql = 'SELECT product, max(amount) FROM sales GROUP BY product';
  const provenance = page.getByRole('region', { name: 'How it was answered' });
  await page.goto(`/p/${shop}/query`);
  await runQuery(page, sql);
  await expect(provenance).toContainText(/From raw rows.*totals.*product.*dimension/);
  await link(page, 'Design a cube for this query').click();
  await button(page, 'Suggest a design for the query').click();
  await button(page, 'Suggest').click();
  await expect(button(page, 'product')).toHaveAttribute('aria-pressed', 'true');
  await field(page, 'Name').fill('advised');
  await button(page, 'Save cube').click();
  await button(page, 'Build').click();
  await expect(rowsOf(page, 'Segments').first()).toContainText('Ready');
  await link(page.getByRole('navigation'), 'Query').click();
  await button(page, 'Run').click();
  await expect(provenance).toContainText(/From a cube.*advised/);
});

test("a database's table is previewed and registered", async ({ page, shop, server }) => {
  const script = "CREATE TABLE stock (item TEXT, n INTEGER); INSERT INTO stock VALUES ('bolt', 7)";
  execFileSync(
    'python3',
    ['-c', 'import sqlite3, sys; sqlite3.connect("erp.db").executescript(sys.argv[1])', script],
    { cwd: server.folder },
  );
  await page.goto(`/p/${shop}/new/table?tab=database`);
  await button(page, 'New connection').click();
  await field(page, 'Name').fill('erp');
  await field(page, 'URL').fill(`jdbc:sqlite:${server.folder}/erp.db`);
  await button(page, 'Test').click();
  await expect(page.getByRole('dialog')).toContainText('Connected to SQLite');
  await button(page, 'Save connection').click();
  await button(page, 'Preview stock').click();
  await expect(rowsOf(page, 'First rows').getByRole('cell')).toHaveText(['bolt', '7']);
  await page.getByRole('checkbox', { name: 'stock' }).check();
  await button(page, 'Register 1 table').click();
  await expect(rowsOf(page, 'Tables')).toContainText([/stockDatabase/]);
});

test('a failed job shows its cause, and is resumed', async ({ page, shop, server }) => {
  const move = (from: string, to: string) => execFileSync('mv', [from, to], { cwd: server.folder });
  move('shops.csv', 'away.csv');
  try {
    const { id } = await server.call('POST', `/projects/${shop}/cubes/totals/build`, {});
    await page.goto(`/p/${shop}/jobs/${id}`);
    await expect(page.getByRole('alert')).toContainText('shops.csv');
  } finally {
    move('away.csv', 'shops.csv');
  }
  await button(page, 'Resume').click();
  await expect(page.getByRole('main').getByText('Finished', { exact: true })).toBeVisible();
  await expect(page.getByRole('log')).toBeVisible();
  await expect(rowsOf(page, 'Steps').first()).toBeVisible();
  await expectAccessible(page);
});

test('the keyboard reaches any cube, and the dark theme is accessible', async ({ page, shop, server }) => {
  await server.call('POST', '/query', { project: shop, sql: 'SELECT max(product) FROM sales' });
  await expect.poll(() => server.call('GET', `/projects/${shop}/history`)).toHaveLength(1);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.goto(`/p/${shop}`);
  await expect(rowsOf(page, 'Most missed queries')).toContainText(['max(product)']);
  await expectAccessible(page);

  await page.keyboard.press('Control+k');
  await field(page, 'Go to').fill('tota');
  await expect(button(page, 'totals')).toBeVisible();
  await page.keyboard.press('Enter');
  await expect(rowsOf(page, 'Segments')).toHaveCount(2);
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await expectAccessible(page);
  await tab(page, 'Segments').press('ArrowRight');
  await expect(rowsOf(page, 'Cuboids')).toHaveCount(8);
  await expectAccessible(page);

  await link(page, 'Jobs').click();
  await expect(rowsOf(page, 'Jobs')).toHaveCount(2);
  await expectAccessible(page);
});
