import { readFile } from 'node:fs/promises';
import { button, choose, expect, expectAccessible, field, rowsOf, runQuery, tab, test } from './fixtures';
import { sales } from './server';

test.beforeEach(({ page, shop }) => page.goto(`/p/${shop}/query`));

test('a grid of 100,000 rows holds only those in view, and numbers keep every digit', async ({ page }) => {
  await runQuery(
    page,
    'SELECT 9007199254740992 + i AS big, (i / 10)::DECIMAL(9, 2) AS price FROM range(100000) t(i) ORDER BY i',
  );
  const rows = rowsOf(page, 'Result');
  await expect(rows.nth(1).getByRole('cell')).toHaveText(['9007199254740993', '0.10']);
  await page.getByRole('table', { name: 'Result' }).press('End');
  await expect(rows.last().getByRole('cell')).toHaveText(['9007199254840991', '9999.90']);
  expect(await rows.count()).toBeLessThan(100);

  await page.keyboard.press('Home');
  await page.getByRole('button', { name: /^big/ }).dblclick();
  await expect(rows.first()).toContainText('9007199254840991');
});

test('infinities and NaN sort as they do in SQL', async ({ page }) => {
  await runQuery(page, "SELECT unnest(['nan', '2', 'inf', '1', '-inf'])::DOUBLE AS ratio");
  await page.getByRole('button', { name: /^ratio/ }).click();
  await expect(rowsOf(page, 'Result').getByRole('cell')).toHaveText(['-inf', '1.0', '2.0', 'inf', 'nan']);
});

test('a query is completed, takes parameters, is saved, and is in the address', async ({ page }) => {
  await field(page, 'SQL').fill("SELECT count(*), '?' FROM sales WHERE ");
  await page.keyboard.type('chann');
  await page.getByRole('option', { name: /^channel/ }).click();
  await page.keyboard.type(' = ?');
  await field(page, 'Parameter 1').fill('web');
  await expect(field(page, 'Parameter 2')).toHaveCount(0);
  await expect(page).toHaveURL(/value=web/);

  await page.reload();
  await button(page, 'Run').click();
  await expect(rowsOf(page, 'Result').getByRole('cell')).toHaveText(['8000', '?']);

  await button(page, 'Save').click();
  await field(page, 'Name').fill('By channel');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await field(page, 'SQL').fill('SELECT 1');
  await tab(page, 'Saved').click();
  await button(page, 'By channel').click();
  await expect(field(page, 'SQL')).toContainText('WHERE channel = ?');
});

test('a result becomes a chart and a pivot whose sums are exact', async ({ page }) => {
  await runQuery(
    page,
    "SELECT channel, dt, shop_id::VARCHAR AS shop, sum(amount * 0.1) AS tithe FROM sales WHERE dt < '2024-01-03' GROUP BY ALL",
  );
  await page.getByText('Chart', { exact: true }).click();
  await expect(page.getByRole('img', { name: 'Bar chart of the result' }).locator('canvas')).toBeVisible();
  await page.getByText('Pivot', { exact: true }).click();
  await expect(rowsOf(page, 'Pivot').first().getByRole('cell')).toHaveText(['app', '4 rows', '4 rows']);
  await choose(page, 'Combined by', 'Sum');
  const tithe = (dt: string) =>
    sales
      .filter((sale) => sale.channel === 'app' && sale.dt === dt)
      .reduce((sum, sale) => sum + sale.amount, 0) / 10;
  await expect(rowsOf(page, 'Pivot').first().getByRole('cell')).toHaveText([
    'app',
    tithe('2024-01-01').toFixed(1),
    tithe('2024-01-02').toFixed(1),
  ]);
  await expectAccessible(page);
});

test('a mistake is named, and an export holds no formula', async ({ page }) => {
  await runQuery(page, 'SELECT amonut FROM sales');
  await expect(page.getByRole('alert')).toContainText('amonut');
  await runQuery(page, `SELECT '=1+1' AS "@name", -5 AS number`);
  const download = page.waitForEvent('download');
  await button(page, 'Export CSV').click();
  expect(await readFile(await (await download).path(), 'utf8')).toBe("\uFEFF'@name,number\n'=1+1,-5\n");
});
