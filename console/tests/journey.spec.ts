import {
  button,
  choose,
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
import { password, sales, shops } from './server';

test('a newcomer gets from signing in to an optimized cube', async ({ page, server }) => {
  const navigation = page.getByRole('navigation');
  const review = page.getByRole('region', { name: 'Review' });
  const dialog = page.getByRole('dialog');

  await test.step('sign in and make a project', async () => {
    await page.goto('/projects');
    await field(page, 'User').fill('ADMIN');
    await page.getByLabel('Password').fill('a wrong one');
    await page.keyboard.press('Enter');
    await expect(page.getByLabel('Password')).toHaveAccessibleDescription(/password/i);
    await expectAccessible(page);
    await page.getByLabel('Password').fill(password);
    await page.keyboard.press('Enter');
    await button(page, 'New project').click();
    await field(page, 'Name').fill('first');
    await expectAccessible(page);
    await button(page, 'Create project').click();
  });

  await test.step('register two tables', async () => {
    await link(page, 'Register a table').click();
    await field(page, 'Path').fill('absent.csv');
    await button(page, 'Preview').click();
    await expect(field(page, 'Path')).toHaveAccessibleDescription(/absent\.csv/);
    await field(page, 'Path').fill('shops.csv');
    await button(page, 'Preview').click();
    await expect(rowsOf(page, 'First rows')).toContainText(shops);
    await expectAccessible(page);
    await button(page, 'Register').click();
    await expect(heading(page)).toHaveText('shops');

    await link(navigation, 'Sources').click();
    await link(page, 'Register a table').click();
    await field(page, 'Path').fill('sales.csv');
    await button(page, 'Register').click();
    await button(page, 'Compute statistics').click();
    await expect(rowsOf(page, 'Columns').first().getByRole('cell')).toHaveText([
      'dt',
      'DATE',
      '4',
      '0%',
      '2024-01-01',
      '2024-01-04',
    ]);
    await expectAccessible(page);
  });

  await test.step('design a model', async () => {
    await link(page, 'New model').click();
    await expect(field(page, 'Partition column')).toHaveValue('dt');
    await button(page, 'Add a join').click();
    await choose(page, 'Table', 'shops');
    await expect(field(page, 'Foreign key')).toHaveValue('sales.shop_id');
    await expect(page.getByLabel('sales joins shops')).toBeAttached();
    await field(page, 'Filter').fill('amonut > 0');
    await expect(field(page, 'Filter')).toHaveAccessibleDescription(/amonut/);
    await expectAccessible(page);
    await field(page, 'Filter').clear();
    await button(page, 'Save model').click();
  });

  await test.step('design a cube', async () => {
    await link(page, 'New cube').click();
    await field(page, 'Name').fill('totals');
    for (const column of ['dt', 'channel', 'city', 'product']) await button(page, column).click();
    await button(page, 'Move city up').click();
    await choose(page, 'Column to aggregate', 'amount');
    await button(page, 'Add measure').click();
    await button(page, 'Aggregation group').click();
    await expect(review.getByRole('definition').first()).toHaveText('15');
    await choose(page, 'Mandatory: in every cuboid', 'product');
    await page.keyboard.press('Escape');
    await expect(review.getByRole('definition').first()).toHaveText('7');
    await expect(review.getByRole('definition').nth(1)).toHaveText(/\d [KM]B/);
    await expectAccessible(page);
    await tab(page, 'YAML').click();
    await expect(field(page, 'YAML')).toContainText('dimensions: [dt, city, channel, product]');
    await button(page, 'Save cube').click();
  });

  await test.step('build three days', async () => {
    for (const day of [1, 2, 3]) {
      await field(page, 'From').fill(`2024-01-0${day}`);
      await field(page, 'To').fill(`2024-01-0${day + 1}`);
      await button(page, 'Build').click();
      await expect(rowsOf(page, 'Segments')).toContainText([new RegExp(`2024-01-0${day} → .*Ready6,000`)]);
    }
    await button(page, 'Clear the range').click();
    await expect(rowsOf(page, 'Segments')).toHaveCount(3);
  });

  const totalOf = (shop: number) =>
    sales
      .filter((sale) => sale.shop_id === shop && sale.dt < '2024-01-04')
      .reduce((sum, sale) => sum + sale.amount, 0);
  const provenance = page.getByRole('region', { name: 'How it was answered' });
  async function query() {
    await link(navigation, 'Query').click();
    await runQuery(
      page,
      "SELECT city, sum(amount) FROM sales_star WHERE dt < '2024-01-04' GROUP BY city ORDER BY city",
    );
    await expect(rowsOf(page, 'Result').getByRole('cell')).toHaveText(
      shops.flatMap((city, id) => [city, String(totalOf(id))]),
    );
    await expect(provenance).toContainText('From a cube');
  }

  await test.step('query', async () => {
    await query();
    await expect(provenance).toContainText(/product.*in 3 segments/);
    await expectAccessible(page);
  });

  await test.step('merge what a drag selects', async () => {
    await link(navigation, 'Cubes').click();
    await link(page, 'totals').click();
    const timeline = page.getByRole('img', { name: /Time line of 3 segments/ });
    const { width = 0 } = (await timeline.boundingBox()) ?? {};
    await timeline.dragTo(timeline, {
      sourcePosition: { x: width * 0.15, y: 60 },
      targetPosition: { x: width * 0.6, y: 60 },
    });
    await expect(field(page, 'To')).toHaveValue('2024-01-04');
    await button(page, 'Merge').click();
    await expect(rowsOf(page, 'Segments')).toHaveText([/2024-01-01 → 2024-01-04Ready18,000/]);
  });

  await test.step('optimize', async () => {
    await tab(page, 'Planner').click();
    await expect(rowsOf(page, 'To add').first()).toBeVisible();
    await expectAccessible(page);
    await button(page, 'Apply this plan').click();
    await button(dialog, 'Optimize').click();
    await tab(page, 'Jobs').click();
    await expect(rowsOf(page, 'Jobs').first()).toContainText(/Optimize #\d+Finished/);
    await server
      .call('POST', '/projects/first/cubes/totals/verify')
      .then((report) => expect(report.problems).toEqual([]));
    await query();
    await expect(provenance).toContainText('in 1 segment');
    await expect(provenance).not.toContainText('product');
  });
});
