import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** Takes the focus as it appears, so that the keyboard and a screen reader follow a link as they would to a page. */
export function Panel({ title, lead, children }: { title: string; lead: string; children: ComponentChildren }): VNode {
  const section = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    document.title = `${title} · Orderonce`;
    const start = section.current?.querySelector<HTMLElement>('[autofocus]') ?? section.current?.querySelector('h1');
    start?.focus();
  }, [title]);

  return (
    <section class="stack" ref={section}>
      <div>
        <h1 tabIndex={-1}>{title}</h1>
        <p class="quiet">{lead}</p>
      </div>
      {children}
    </section>
  );
}
