import AxeBuilder from '@axe-core/playwright';
import { test as base, expect, type Locator, type Page } from '@playwright/test';
import { password, startServer, type Server } from './server';

export { expect };

export const test = base.extend<{ watch: undefined; shop: string }, { server: Server }>({
  server: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, provide) => {
      const server = await startServer();
      await provide(server);
      await server.stop();
    },
    { scope: 'worker' },
  ],

  baseURL: ({ server }, provide) => provide(server.url),

  /** Every test fails if a page throws, breaks its content policy, or asks another host for anything. */
  watch: [
    async ({ page, server }, provide) => {
      const faults: string[] = [];
      page.on('pageerror', (error) => faults.push(error.message));
      page.on(
        'console',
        (line) => line.text().includes('Content Security Policy') && faults.push(line.text()),
      );
      page.on(
        'request',
        (request) => new URL(request.url()).origin !== server.url && faults.push(request.url()),
      );
      await provide(undefined);
      expect(faults).toEqual([]);
    },
    { auto: true },
  ],

  /** The name of a new project, whose cube is built for the first and the third day. ADMIN is signed in. */
  shop: async ({ server, page }, provide, { testId }) => {
    const name = `shop_${testId.slice(-8)}`;
    await server.call('POST', '/projects', { name });
    await server.call('POST', `/projects/${name}/definitions`, {
      tables: { sales: { path: 'sales.csv' }, shops: { path: 'shops.csv' } },
      models: {
        star: {
          fact: 'sales',
          joins: [{ table: 'shops', type: 'left', condition: 'sales.shop_id = shops.id' }],
          partition: { column: 'dt' },
        },
      },
      cubes: { totals: { model: 'star', dimensions: ['dt', 'channel', 'city'], measures: ['SUM(amount)'] } },
    });
    for (const day of [1, 3]) {
      await server.call('POST', `/projects/${name}/cubes/totals/build`, {
        from: `2024-01-0${day}`,
        to: `2024-01-0${day + 1}`,
      });
    }
    await expect
      .poll(() => server.call('GET', `/jobs?project=${name}`))
      .toMatchObject({ counts: { finished: 2 } });
    await signInAs(page, 'ADMIN');
    await provide(name);
  },
});

export const signInAs = (page: Page, user: string) =>
  page.request.post('/api/session', { data: { user, password }, failOnStatusCode: true });

type Scope = Page | Locator;

export const button = (scope: Scope, name: string) => scope.getByRole('button', { name, exact: true });
export const link = (scope: Scope, name: string) => scope.getByRole('link', { name, exact: true });
export const field = (scope: Scope, name: string) => scope.getByRole('textbox', { name, exact: true });
export const tab = (page: Page, name: string) => page.getByRole('tab', { name, exact: true });
export const heading = (page: Page) => page.getByRole('heading', { level: 1 });

/** Without the header. */
export const rowsOf = (page: Page, table: string) =>
  page
    .getByRole('table', { name: table, exact: true })
    .getByRole('row')
    .filter({ has: page.getByRole('cell') });

export async function choose(page: Page, name: string, option: string) {
  await field(page, name).click();
  await page.getByRole('option', { name: option, exact: true }).click();
}

export async function runQuery(page: Page, sql: string) {
  await field(page, 'SQL').fill(sql);
  await page.keyboard.press('Control+Enter');
}

export async function expectAccessible(page: Page) {
  await expect(page.getByRole('status', { name: 'Loading' })).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ['violations'] })
    .analyze();
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect
    .soft(
      serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
      page.url(),
    )
    .toEqual([]);
}
