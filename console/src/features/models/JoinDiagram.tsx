import '@xyflow/react/dist/style.css';

import {
  Background,
  Controls,
  Handle,
  Position,
  ReactFlow,
  type Edge,
  type Node,
  type NodeProps,
} from '@xyflow/react';
import type { ModelTable } from '../../api/models';
import { sameName } from '../../api/sql';
import type { Column, Table } from '../../api/tables';
import { counted } from '../../design/format';
import classes from './JoinDiagram.module.css';

const size = { width: 210, heading: 32, line: 24, across: 110, between: 14 };
const usualLines = { fact: 12, lookup: 3 };

type TableNode = Node<{ member: ModelTable; columns: Column[]; hidden: number; partition: string[] }>;

function TableCard({ data: { member, columns, hidden, partition } }: NodeProps<TableNode>) {
  const handles = (id: string) => (
    <>
      <Handle id={id} type="target" position={Position.Left} isConnectable={false} />
      <Handle id={id} type="source" position={Position.Right} isConnectable={false} />
    </>
  );
  return (
    <div className={classes.table} data-fact={!member.parent} style={{ width: size.width }}>
      <div className={classes.line} style={{ height: size.heading }} title={member.table}>
        <b>{member.alias}</b>
        <small>{member.parent ? `${member.type} join` : 'fact table'}</small>
        {handles('table')}
      </div>
      {columns.map(({ name, type }, index) => {
        const partitions = partition.some((column) => sameName(column, name));
        return (
          <div key={name} className={classes.line} style={{ height: size.line }}>
            <span>{name}</span>
            <small data-partition={partitions}>{partitions ? 'partition' : type}</small>
            {handles(String(index))}
          </div>
        );
      })}
      {hidden > 0 && (
        <div className={classes.line} style={{ height: size.line }}>
          <small>{counted(hidden, 'more column')}</small>
        </div>
      )}
    </div>
  );
}

const nodeTypes = { table: TableCard };

interface Props {
  members: ModelTable[];
  tables: Table[];
  partition: string[];
  maxHeight: number;
}

/** A tree from left to right, each table beside the middle of those that join it. */
function layOut({ members, tables, partition }: Props) {
  const nodes: TableNode[] = [];
  const edges: Edge[] = [];
  const waiting = new Set(members.slice(1));
  const handleOf = (columns: Column[], name = '') => {
    const index = columns.findIndex((column) => sameName(column.name, name));
    return index < 0 ? 'table' : String(index);
  };

  function place(member: ModelTable, depth: number, top: number) {
    const children = [...waiting].filter((other) => sameName(other.parent ?? '', member.alias));
    children.forEach((child) => waiting.delete(child));
    const all = tables.find((table) => sameName(table.name, member.table))?.columns ?? [];
    const keys = [
      ...member.keys.flatMap((key) => key.primary),
      ...children.flatMap((child) => child.keys.flatMap((key) => key.foreign)),
      ...(depth === 0 ? partition : []),
    ];
    const room = depth === 0 ? usualLines.fact : usualLines.lookup;
    const columns = all.filter(
      ({ name }, index) => index < room || all.length === room + 1 || keys.some((key) => sameName(key, name)),
    );
    const hidden = all.length - columns.length;
    const height = size.heading + size.line * (columns.length + Math.sign(hidden));
    const id = String(members.indexOf(member));

    // In the order of their keys, so that no lines cross.
    const rank = (child: ModelTable) => Number(handleOf(columns, child.keys[0]?.foreign[0])) || 0;
    children.sort((one, other) => rank(one) - rank(other));

    let bottom = top;
    for (const child of children) {
      const placed = place(child, depth + 1, bottom);
      bottom = placed.bottom;
      for (const key of child.keys.length > 0 ? child.keys : [{ foreign: [], primary: [] }]) {
        edges.push({
          id: `join ${edges.length}`,
          source: id,
          target: placed.id,
          sourceHandle: handleOf(columns, key.foreign[0]),
          targetHandle: handleOf(placed.columns, key.primary[0]),
          style: child.type === 'left' ? { strokeDasharray: '5 4' } : undefined,
          ariaLabel: `${member.alias} joins ${child.alias}`,
        });
      }
    }
    bottom = Math.max(bottom, top + height + size.between);
    nodes.push({
      id,
      type: 'table',
      position: { x: depth * (size.width + size.across), y: (top + bottom - height - size.between) / 2 },
      data: { member, columns, hidden, partition: depth === 0 ? partition : [] },
    });
    return { id, columns, bottom };
  }

  return { nodes, edges, height: members[0] ? place(members[0], 0, 0).bottom : 0 };
}

export function JoinDiagram(props: Props) {
  const { nodes, edges, height } = layOut(props);
  return (
    <div className={classes.canvas} style={{ height: Math.min(Math.max(height + 60, 240), props.maxHeight) }}>
      <ReactFlow
        key={JSON.stringify([props.members, props.partition, props.tables.length])}
        aria-label="Join diagram"
        defaultNodes={nodes}
        defaultEdges={edges}
        nodeTypes={nodeTypes}
        fitView
        fitViewOptions={{ maxZoom: 1, padding: 0.06 }}
        minZoom={0.2}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        zoomOnScroll={false}
        preventScrolling={false}
        proOptions={{ hideAttribution: true }}
      >
        <Background size={2} />
        <Controls showInteractive={false} />
      </ReactFlow>
    </div>
  );
}
