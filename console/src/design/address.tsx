import { Tabs } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router-dom';

/** State that lives in the address, so that a link shows others the same. */
export function useAddress<Name extends string>(defaults: Record<Name, string>) {
  const [search, setSearch] = useSearchParams();
  const values = Object.fromEntries(
    Object.entries<string>(defaults).map(([name, usual]) => [name, search.get(name) ?? usual]),
  ) as Record<Name, string>;
  const change = (changes: Partial<Record<Name, string>>) => {
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes) as [Name, string][]) {
      if (value === defaults[name]) next.delete(name);
      else next.set(name, value);
    }
    setSearch(next, { replace: true, flushSync: true });
  };
  return [values, change] as const;
}

/** Tabs by their labels; those that are false are left out. */
export function AddressTabs({ tabs }: { tabs: Record<string, ReactNode> }) {
  const shown = Object.entries(tabs)
    .filter(([, content]) => content !== false)
    .map(([label, content]) => ({ label, content, value: label.toLowerCase() }));
  const first = shown[0]?.value ?? '';
  const [{ tab }, change] = useAddress({ tab: first });
  return (
    <Tabs
      value={shown.some(({ value }) => value === tab) ? tab : first}
      onChange={(value) => change({ tab: value ?? first })}
      keepMounted={false}
    >
      <Tabs.List mb="md">
        {shown.map(({ label, value }) => (
          <Tabs.Tab key={value} value={value}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {shown.map(({ value, content }) => (
        <Tabs.Panel key={value} value={value}>
          {content}
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}
