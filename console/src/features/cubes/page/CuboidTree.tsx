import { Group, Text, UnstyledButton } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { hierarchy, partition } from 'd3-hierarchy';
import { useMemo, useState, type CSSProperties } from 'react';
import type { Cuboid } from '../../../api/planner';
import { bytes, counted } from '../../../design/format';
import { Tags } from '../../../design/marks';
import classes from './CuboidTree.module.css';

const levelHeight = 48;

type Weight = 'bytes' | 'hits';

const nameOf = (cuboid: Cuboid) => cuboid.dimensions.join(', ') || 'Grand total';

/** What sets it apart from its parent, if that is shorter to say than what it has. */
function labelOf(cuboid: Cuboid, parent?: Cuboid) {
  const lacking = parent?.dimensions.filter((name) => !cuboid.dimensions.includes(name)) ?? [];
  return lacking.length > 0 && lacking.length < cuboid.dimensions.length
    ? `− ${lacking.join(', ')}`
    : nameOf(cuboid);
}

/** Each cuboid under the smallest that covers it, as wide as it and its roll-ups weigh. */
export function CuboidTree({ cuboids, weight }: { cuboids: Cuboid[]; weight: Weight }) {
  const { ref, width } = useElementSize();
  const [pointed, setPointed] = useState<Cuboid>();
  const { boxes, levels, heaviest } = useMemo(() => {
    const children = new Map<Cuboid | undefined, Cuboid[]>();
    for (const cuboid of cuboids) {
      const parent = cuboids[cuboid.parent ?? -1];
      if (!children.has(parent)) children.set(parent, []);
      children.get(parent)?.push(cuboid);
    }
    // So that a cuboid that weighs nothing can still be seen.
    const floor = (cuboids.reduce((sum, cuboid) => sum + cuboid[weight], 0) || 1) / cuboids.length / 4;
    const root = hierarchy<Cuboid | undefined>(undefined, (parent) => children.get(parent))
      .sum((cuboid) => (cuboid ? cuboid[weight] + floor : 0))
      .sort((one, other) => (other.value ?? 0) - (one.value ?? 0));
    const wide = partition<Cuboid | undefined>()
      .size([width, 1])(root)
      .descendants()
      .filter((box) => box.x1 - box.x0 >= 3);
    return {
      boxes: wide,
      levels: wide.at(-1)?.depth ?? 1,
      heaviest: cuboids.reduce((most, cuboid) => Math.max(most, cuboid[weight]), 1),
    };
  }, [cuboids, weight, width]);
  const figure = (cuboid: Cuboid) => (weight === 'bytes' ? bytes(cuboid.bytes) : counted(cuboid.hits, 'hit'));

  return (
    <>
      <div
        ref={ref}
        className={classes.tree}
        style={{ height: levels * levelHeight }}
        role="group"
        aria-label="Cuboid tree"
      >
        {boxes.map(
          ({ data: cuboid, x0, x1, depth }, index) =>
            cuboid && (
              <UnstyledButton
                key={index}
                className={classes.cuboid}
                tabIndex={-1}
                aria-label={`${nameOf(cuboid)}: ${figure(cuboid)}`}
                aria-pressed={cuboid === pointed}
                onPointerEnter={() => setPointed(cuboid)}
                style={
                  {
                    left: x0,
                    width: x1 - x0,
                    top: (depth - 1) * levelHeight,
                    height: levelHeight,
                    '--heat': `${55 * Math.sqrt(cuboid[weight] / heaviest)}%`,
                  } as CSSProperties
                }
              >
                {x1 - x0 > 52 && (
                  <>
                    <b>{labelOf(cuboid, cuboids[cuboid.parent ?? -1])}</b>
                    <span>{figure(cuboid)}</span>
                  </>
                )}
              </UnstyledButton>
            ),
        )}
      </div>
      <Group gap="sm" mih={22}>
        {pointed && <Tags names={pointed.dimensions} none="Grand total" />}
        <Text size="xs" c="dimmed">
          {pointed
            ? `${counted(pointed.rows, 'row')} · ${bytes(pointed.bytes)} · ${counted(pointed.hits, 'hit')}`
            : 'Point at a cuboid for its figures.'}
        </Text>
      </Group>
    </>
  );
}
