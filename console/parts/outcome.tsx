import type { VNode } from 'preact';
import type { Outcome } from '../../lib/client/index.ts';
import type { Tone } from './notice.tsx';

export const TONES: Record<Outcome | 'refused', Tone> = {
  applied: 'good',
  partial: 'good',
  no_change: 'plain',
  pending: 'open',
  unknown: 'open',
  rejected: 'bad',
  refused: 'bad',
};

export const Badge = ({ tone, children }: { tone: Tone; children: string }): VNode => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const OutcomeBadge = ({ outcome }: { outcome: Outcome | 'refused' }): VNode => (
  <Badge tone={TONES[outcome]}>{outcome}</Badge>
);
