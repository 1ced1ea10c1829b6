import type { ComponentChildren, VNode } from 'preact';

interface Props<Row> {
  label: string;
  rows: Row[];
  keyOf(row: Row, index: number): string | number;
  /** By heading. */
  columns: Record<string, (row: Row) => ComponentChildren>;
  actions?(row: Row): ComponentChildren;
  /** What it means that there are no rows. */
  empty: string;
}

/** Each cell carries its heading, for the narrow layout, where a row becomes a card. */
export function Table<Row>({ label, rows, keyOf, columns, actions, empty }: Props<Row>): VNode {
  if (rows.length === 0) return <p class="empty">{empty}</p>;
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {Object.keys(columns).map((heading) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
          {actions && <th scope="col" aria-label="Actions" />}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={keyOf(row, index)}>
            {Object.entries(columns).map(([heading, cell]) => (
              <td key={heading} data-heading={heading}>
                <div>{cell(row)}</div>
              </td>
            ))}
            {actions && (
              <td>
                <div class="actions">{actions(row)}</div>
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
