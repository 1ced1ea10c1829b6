import { BasketRefused } from '../exit.ts';
import { columnName, FIELDS, type Field, fieldOf, squashed } from './columns.ts';
import type { Grid } from './grid.ts';

export interface Cell {
  /** As in C7. */
  name: string;
  text: string;
}

/** A row's cells by meaning, before any is read. It has each of the file's columns, even where the cell is empty. */
export interface SheetRow {
  number: number;
  cells: Partial<Record<Field, Cell>>;
}

export const refuseBasket = (faults: string[]): BasketRefused =>
  new BasketRefused('Nothing was sent. Mend the file, and run this again.', faults);

/** Every cell with something in it is accounted for: it has a meaning, or it is ignored by name, or it is a fault. */
export function readSheet({ rows, headerIndex }: Grid, ignoredColumns: string[]): SheetRow[] {
  const numbered = rows.map((texts, index) => ({ number: index + 1, texts }));
  const body = numbered.slice(headerIndex + 1).filter(({ texts }) => texts.some(Boolean));
  const headings = rows[headerIndex] ?? [];
  const isIgnored = (heading: string): boolean => ignoredColumns.some((name) => squashed(name) === squashed(heading));
  const fields = headings.map((heading) => (isIgnored(heading) ? undefined : fieldOf(heading)));
  const faults: string[] = [];

  for (const { number, texts } of numbered.slice(0, headerIndex)) {
    // Sorting a sheet can carry its header down among the orders, and those above it must not pass for a title.
    if (texts.some((text) => /^(buy|sell)$/i.test(text))) faults.push(`Row ${number} is an order, above the header.`);
  }
  for (const [index, heading] of headings.entries()) {
    const [field, at] = [fields[index], `${columnName(index)}${headerIndex + 1}`];
    if (field && fields.indexOf(field) < index) faults.push(`${at}: "${heading}" is a second column for ${field}.`);
    if (field || (heading && isIgnored(heading))) continue;
    // Passed over, a mistyped "limit price" would make every order a market order.
    if (heading)
      faults.push(
        `${at}: "${heading}" is not known. Rename it to one of ${FIELDS.join(', ')}; or give --ignore-column.`,
      );
    else if (body.some(({ texts }) => texts[index])) faults.push(`${at}: this column has values and no heading.`);
  }
  for (const { number, texts } of body) {
    // One too many is a bare "1,5", and one too few a file that was cut short. Either moves or drops a price.
    if (texts.length !== headings.length)
      faults.push(`Row ${number} has ${texts.length} cells, and the header has ${headings.length}.`);
  }
  if (faults.length > 0) throw refuseBasket(faults);

  return body.map(({ number, texts }) => ({
    number,
    cells: Object.fromEntries(
      fields.flatMap((field, index) =>
        field ? [[field, { name: columnName(index) + number, text: texts[index] }]] : [],
      ),
    ),
  }));
}
