import { useEffect, useState } from 'preact/hooks';

const PANELS = ['trace', 'queue', 'accounts', 'audit', 'keys', 'try'] as const;
export type PanelName = (typeof PANELS)[number];

export type Query = Record<string, string | undefined>;

/** What is on screen lives in the hash, as `#/trace?id=...`, so that it can be linked to and gone back to. */
export interface Place {
  panel: PanelName;
  query: Query;
}

export function linkTo(panel: PanelName, query: Query = {}): string {
  const stated = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `#/${panel}${stated.length > 0 ? `?${new URLSearchParams(stated)}` : ''}`;
}

export const goTo = (panel: PanelName, query?: Query): void => location.assign(linkTo(panel, query));

function currentPlace(): Place {
  const [, name, search] = /^#\/(\w+)\??(.*)/.exec(location.hash) ?? [];
  return {
    panel: PANELS.find((panel) => panel === name) ?? 'trace',
    query: Object.fromEntries(new URLSearchParams(search)),
  };
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const follow = (): void => setPlace(currentPlace());
    // The hash may have changed between the first render and this effect.
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return place;
}
