import type { VNode } from 'preact';

interface Tab {
  label: string;
  href: string;
  current: boolean;
}

export const Tabs = ({ label, tabs }: { label: string; tabs: Tab[] }): VNode => (
  <nav class="tabs" aria-label={label}>
    {tabs.map((tab) => (
      <a key={tab.href} href={tab.href} aria-current={tab.current ? 'page' : undefined}>
        {tab.label}
      </a>
    ))}
  </nav>
);
