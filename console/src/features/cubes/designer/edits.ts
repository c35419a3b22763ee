import type { CubeDefinition } from '../../../api/definitions';
import { identifier, sameName } from '../../../api/sql';
import type { Draft } from '../../definitions/useDraft';
import { findColumn, type ModelColumn } from '../../models/joins';

export interface SectionProps {
  draft: Draft<CubeDefinition>;
  columns: ModelColumn[];
}

export type Kind = 'normal' | 'derived' | 'extended';

/** A column's name alone, unless another table of the model has it too. */
export const shortName = (columns: ModelColumn[], column: ModelColumn) =>
  columns.some((other) => other !== column && sameName(other.name, column.name))
    ? column.qualified
    : identifier(column.name);

export const allDimensions = (cube: CubeDefinition) => [
  ...cube.dimensions,
  ...(cube.derived ?? []),
  ...Object.keys(cube.extended ?? {}),
];

/** Takes it out of every list that names it, in whatever spelling. */
export function removeDimension(cube: CubeDefinition, columns: ModelColumn[], text: string) {
  const column = findColumn(columns, text);
  const stays = (other: string) => (column ? findColumn(columns, other) !== column : !sameName(other, text));
  const fromEach = (lists: string[][] | undefined, least: number) =>
    lists?.flatMap((list) =>
      list.every(stays) || list.filter(stays).length >= least ? [list.filter(stays)] : [],
    );

  cube.dimensions = cube.dimensions.filter(stays);
  cube.derived = cube.derived?.filter(stays);
  const extended = Object.entries(cube.extended ?? {}).filter(([name]) => stays(name));
  cube.extended = Object.fromEntries(extended.map(([name, hosts]) => [name, hosts.filter(stays)]));
  cube.cuboids = fromEach(cube.cuboids, 1);
  cube.exclude_cuboids = cube.exclude_cuboids?.filter((list) => list.every(stays));
  for (const group of cube.aggregation_groups ?? []) {
    group.includes = group.includes.filter(stays);
    group.mandatory = group.mandatory?.filter(stays);
    group.hierarchies = fromEach(group.hierarchies, 2);
    group.joints = fromEach(group.joints, 2);
  }
}

export function addDimension(cube: CubeDefinition, text: string, kind: Kind) {
  if (kind === 'normal') cube.dimensions.push(text);
  else if (kind === 'derived') (cube.derived ??= []).push(text);
  else cube.extended = { ...cube.extended, [text]: [] };
}
