import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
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
  signInAs,
  test,
} from './fixtures';
import { password } from './server';

test('a user who is given the query role can query, and change nothing', async ({ page, shop, server }) => {
  await page.goto('/users');
  await button(page, 'New user').click();
  await field(page, 'Name').fill('reader');
  await page.getByLabel('Password').fill(password);
  await button(page, 'Add user').click();
  await expect(rowsOf(page, 'Users')).toContainText(['reader']);
  await expectAccessible(page);
  await page.goto(`/p/${shop}/settings`);
  await button(page, 'Give a role').click();
  await choose(page, 'User or group', 'reader');
  await button(page, 'Give role').click();
  await expect(rowsOf(page, 'Roles')).toContainText(['readerQuery']);
  await expectAccessible(page);

  await signInAs(page, 'reader');
  await page.goto(`/p/${shop}/query`);
  await runQuery(page, 'SELECT count(*) FROM sales');
  await expect(rowsOf(page, 'Result')).toContainText(['24000']);
  await expect(page.getByRole('navigation').getByRole('link')).toHaveText([
    'Dashboard',
    'Query',
    'Cubes',
    'Models',
    'Sources',
    'Jobs',
    'Streams',
    'Projects',
  ]);

  const changes =
    /^(New|Edit|Register|Build$|Refresh|Merge$|Delete|Drop|More actions|Pause|Resume|Cancel|Apply)/;
  const pages = {
    cubes: 'totals',
    'cubes/totals': '6,000',
    models: 'star',
    'models/star': 'totals',
    tables: 'shops',
    'tables/shops': 'Berlin',
    jobs: 'Finished',
  };
  for (const [path, content] of Object.entries(pages)) {
    await page.goto(`/p/${shop}/${path}`);
    await expect(page.getByRole('main')).toContainText(content);
    await expect(
      page.getByRole('button', { name: changes }).or(page.getByRole('link', { name: changes })),
    ).toHaveCount(0);
  }
  await page.goto(`/p/${shop}/cubes/totals/edit`);
  await expect(page.getByRole('main')).toContainText('Your role does not allow this');

  // The server refuses too, whatever a page sends.
  const base = `/api/projects/${shop}`;
  const attempts = [
    `POST ${base}/definitions`,
    `POST ${base}/cubes/totals/build`,
    `POST ${base}/cubes/totals/purge`,
    `DELETE ${base}/cubes/totals`,
    `PUT ${base}/grants/user/reader`,
    `DELETE ${base}`,
    'POST /api/users',
  ];
  for (const [method, url] of attempts.map((attempt) => attempt.split(' '))) {
    expect((await page.request.fetch(url, { method, data: {} })).status(), url).toBe(403);
  }
  expect(await server.call('GET', `/projects/${shop}/cubes/totals`)).toMatchObject({ segments: 2 });
});

test('markup in names and values stays text', async ({ page, shop, server }) => {
  const markup = '<b><img src=x onerror=alert(1)></b>';
  const quoted = `"${markup}"`;
  await writeFile(join(server.folder, 'markup.csv'), `${markup},n\n${markup},1\n`);
  await server.call('POST', `/projects/${shop}/definitions`, {
    tables: { [markup]: { path: 'markup.csv' } },
    models: { marked: { fact: markup } },
  });
  const expectText = async () => {
    await expect(page.getByRole('main')).toContainText(markup);
    await expect(page.locator('img[src=x]')).toHaveCount(0);
  };

  await page.goto(`/p/${shop}/tables`);
  await link(page, markup).click();
  await expect(heading(page)).toHaveText(markup);
  await page.reload();
  await expect(rowsOf(page, 'First rows')).toContainText([markup]);
  await expectText();
  await page.goto(`/p/${shop}/models/marked`);
  await expectText();

  await page.goto(`/p/${shop}/query`);
  await runQuery(page, `SELECT ${quoted}, n FROM ${quoted}`);
  await expect(rowsOf(page, 'Result')).toContainText([markup]);
  await page.getByText('Chart', { exact: true }).click();
  const chart = page.getByRole('img', { name: /chart of the result/ });
  await chart.locator('canvas').hover();
  await expect(chart).toContainText(markup);
  await expectText();
});

test('a page of another origin cannot use the session', async ({ page, context, shop, server }) => {
  const purge = `${server.url}/api/projects/${shop}/cubes/totals/purge`;
  const other = createServer((_, response) => {
    response.setHeader('Content-Type', 'text/html');
    response.end(`<form method="post" enctype="text/plain" action="${purge}"><button>Go</button></form>`);
  }).listen(0, '127.0.0.1');
  await once(other, 'listening');
  const { port } = other.address() as AddressInfo;
  const visitor = await context.newPage();

  // Another port of the same host is the same site, so the browser does send the cookie from there.
  for (const host of ['localhost', '127.0.0.1']) {
    await visitor.goto(`http://${host}:${port}/`);
    const read = (url: string) =>
      fetch(url, { credentials: 'include' }).then(
        () => 'read',
        () => 'blocked',
      );
    expect(await visitor.evaluate(read, `${server.url}/api/session`)).toBe('blocked');
    const [response] = await Promise.all([visitor.waitForResponse(purge), button(visitor, 'Go').click()]);
    expect(response.status()).toBe(403);
    await visitor.waitForURL(purge);
  }
  await visitor.close();
  other.close();

  await page.goto(`/p/${shop}/cubes/totals`);
  await expect(rowsOf(page, 'Segments')).toHaveCount(2);
  expect(await page.evaluate(() => document.cookie)).toBe('');
});

test('settings are saved as they are shown', async ({ page, shop, server }) => {
  const rows = "amount > 0 -- No refunds.\nAND channel = 'web'";
  await server.call('PUT', `/projects/${shop}/rules/group/ALL_USERS/sales`, { rows });
  await page.goto(`/p/${shop}/settings`);
  await button(page, 'Edit the rule').click();
  await field(page, 'Visible rows').press('Control+End');
  await page.keyboard.type(' AND true');
  await button(page, 'Save rule').click();
  await expect
    .poll(() => server.call('GET', `/projects/${shop}/rules`))
    .toMatchObject([{ rows: `${rows} AND true` }]);

  for (const [typed, max_bytes] of [['1 KB', 1024] as const, ['', 0] as const]) {
    await field(page, 'The most that one may read').fill(typed);
    const reread = page.waitForResponse(
      (reply) => reply.url().endsWith('/miss_policy') && reply.request().method() === 'GET',
    );
    await button(page, 'Save policy').click();
    expect(await (await reread).json()).toMatchObject({ max_bytes });
  }
});

test('the last day of the calendar is shown, and a day that does not exist selects nothing', async ({
  page,
  shop,
  server,
}) => {
  await writeFile(join(server.folder, 'terms.csv'), 'ends,fee\n2023-03-01,1\n9999-12-31,2\n');
  await server.call('POST', `/projects/${shop}/definitions`, {
    tables: { terms: { path: 'terms.csv' } },
    models: { by_end: { fact: 'terms', partition: { column: 'ends' } } },
    cubes: { fees: { model: 'by_end', dimensions: ['ends'] } },
  });
  await page.goto(`/p/${shop}/cubes/fees`);
  await button(page, 'Build').click();
  await expect(rowsOf(page, 'Segments').first()).toContainText('9999-12-31 → 10000-01-01');
  await field(page, 'To').fill('2023-02-31');
  await expect(field(page, 'To')).toHaveAccessibleDescription('Write it like 2024-01-31.');
  await expect(button(page, 'Delete')).toBeDisabled();
});

test('built data goes only after a confirmation', async ({ page, shop }) => {
  const dialog = page.getByRole('dialog');
  await page.goto(`/p/${shop}/cubes/totals?from=2024-01-03&to=2024-01-04`);
  await expect(page.getByRole('img', { name: 'Time line of 2 segments and 1 gap' })).toBeVisible();
  await button(page, 'Delete').click();
  await button(dialog, 'Cancel').click();
  await expect(rowsOf(page, 'Segments')).toHaveCount(1);
  await button(page, 'Delete').click();
  await button(dialog, 'Delete').click();
  await expect(rowsOf(page, 'Segments')).toHaveCount(0);

  await page.goto(`/p/${shop}/models/star/edit`);
  await field(page, 'Filter').fill('amount > 5');
  await button(page, 'Save model').click();
  await button(dialog, 'Discard and go on').click();
  await link(page, 'totals').click();
  await expect(page.getByRole('main')).toContainText('Nothing is built yet');

  await button(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Drop…' }).click();
  await button(dialog, 'Drop cube').click();
  await expect(dialog.getByRole('textbox')).toHaveAccessibleDescription('That is not its name.');
  await dialog.getByRole('textbox').fill('totals');
  await button(dialog, 'Drop cube').click();
  await expect(page.getByRole('main')).toContainText('No cubes yet');
});
