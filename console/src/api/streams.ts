import { projectPath, read, withSearch } from './client';
import { cubePath } from './cubes';

export interface Stream {
  cube: string;
  topic: string;
  interval_ms: number | null;
  built: string | null;
  messages: number;
  bad_messages: number;
  lost_offsets: number;
  lag: number | null;
  partitions: { partition: number; built: number; end: number; lag: number }[];
  problem: string;
}

export interface DeadLetter {
  partition: number;
  offset: number;
  timestamp: string | null;
  reason: string;
  message: string;
}

const live = { refetchInterval: 2000 };

export const streamsApi = (project: string) => ({
  list: { ...read<Stream[]>(`${projectPath(project)}/streams`), ...live },
  details: (cube: string) => ({ ...read<Stream>(`${cubePath(project, cube)}/stream`), ...live }),
  deadLetters: (cube: string) =>
    read<DeadLetter[]>(withSearch(`${cubePath(project, cube)}/stream/dead_letters`, { limit: 1000 })),
});
