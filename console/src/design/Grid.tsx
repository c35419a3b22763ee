import { useVirtualizer } from '@tanstack/react-virtual';
import { useMemo, useRef, useState } from 'react';
import { isNumeric } from '../api/sql';
import type { Cell, Rows } from '../api/tables';
import { sortRows } from './cells';
import classes from './Grid.module.css';

const rowHeight = 28;
const headerHeight = 44;
const gutter = 72;
const longestText = 2000;

const textOf = (cell: Cell | undefined) => (cell === null ? 'NULL' : String(cell).slice(0, longestText));

function widthOf({ columns, rows }: Rows, index: number) {
  const step = Math.ceil(rows.length / 200);
  let letters = Math.max((columns[index]?.name.length ?? 0) + 2, columns[index]?.type.length ?? 0);
  for (let row = rows.length - 1; row >= 0; row -= step) {
    letters = Math.max(letters, textOf(rows[row]?.[index]).length + 1);
  }
  return Math.min(Math.max(letters, 9), 60) * 7.6 + 26;
}

interface Props {
  label: string;
  data: Rows;
  height: number | string;
}

/** Rows of values. Only the cells in view are in the page. Give it a new `key` with new columns. */
export function Grid({ label, data, height }: Props) {
  const viewport = useRef<HTMLDivElement>(null);
  const [order, setOrder] = useState<{ column: number; sign: number }>();
  const rows = useMemo(() => (order ? sortRows(data, order.column, order.sign) : data.rows), [data, order]);
  const widths = useMemo(() => data.columns.map((_, index) => widthOf(data, index)), [data]);
  const down = useVirtualizer({
    count: rows.length,
    getScrollElement: () => viewport.current,
    estimateSize: () => rowHeight,
    paddingStart: headerHeight,
    overscan: 12,
  });
  const across = useVirtualizer({
    horizontal: true,
    count: widths.length,
    getScrollElement: () => viewport.current,
    estimateSize: (index) => widths[index] ?? 0,
    paddingStart: gutter,
    overscan: 3,
  });
  const width = across.getTotalSize();
  const columns = across.getVirtualItems().map(({ index, start, size }) => ({
    index,
    ...data.columns[index],
    props: {
      className: classes.cell,
      style: { left: start, width: size },
      'aria-colindex': index + 2,
      'data-numeric': isNumeric(data.columns[index]?.type ?? ''),
    },
  }));
  const margin = {
    className: classes.cell,
    style: { width: gutter },
    'data-numeric': true,
    'data-faint': true,
  };

  return (
    <div
      ref={viewport}
      className={classes.grid}
      style={{ height }}
      tabIndex={0}
      role="table"
      aria-label={label}
      aria-rowcount={rows.length + 1}
      aria-colcount={widths.length + 1}
    >
      <div role="rowgroup" style={{ height: down.getTotalSize(), width, minWidth: '100%' }}>
        <div role="row" aria-rowindex={1} className={classes.header} style={{ height: headerHeight, width }}>
          <div role="columnheader" {...margin}>
            #
          </div>
          {columns.map(({ index, name, type, props }) => {
            const sign = order?.column === index ? order.sign : 0;
            return (
              <div key={index} role="columnheader" title={name} {...props}>
                <button
                  type="button"
                  onClick={() => setOrder(sign < 0 ? undefined : { column: index, sign: -sign || 1 })}
                >
                  {name}
                  {sign !== 0 && (sign > 0 ? ' ↑' : ' ↓')}
                  <small>{type}</small>
                </button>
              </div>
            );
          })}
        </div>
        {down.getVirtualItems().map((row) => (
          <div
            key={row.index}
            role="row"
            aria-rowindex={row.index + 2}
            className={classes.row}
            style={{ height: rowHeight, width, transform: `translateY(${row.start}px)` }}
          >
            <div role="rowheader" {...margin}>
              {row.index + 1}
            </div>
            {columns.map(({ index, props }) => {
              const cell = rows[row.index]?.[index];
              const text = textOf(cell);
              return (
                <div key={index} role="cell" title={text} data-faint={cell === null} {...props}>
                  {text}
                </div>
              );
            })}
          </div>
        ))}
      </div>
    </div>
  );
}
