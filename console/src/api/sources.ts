import { compute, path, projectPath, read, send } from './client';
import type { Definitions } from './definitions';
import type { DeadLetter } from './streams';
import type { Column, Rows } from './tables';

export interface Source {
  name: string;
  kind: string;

  settings: Record<string, string>;
  tables: string[];
}

export type TopicPreview = Rows & {
  message_columns: Column[];
  messages: string[];
  bad_messages: DeadLetter[];
};

export function sourcesApi(project: string) {
  const base = projectPath(project);
  const one = (source: string) => base + path`/sources/${source}`;
  return {
    list: read<Source[]>(`${base}/sources`),
    test: (source: string, settings: Record<string, string>) =>
      send<{ connected_to: string }>('POST', `${one(source)}/test`, { settings }),
    drop: (source: string) => send('DELETE', one(source)),
    schemas: (source: string) => compute<string[]>(`${one(source)}/schemas`),
    tables: (source: string, schema: string) =>
      read<{ name: string; is_view: boolean; loaded_as: string | null }[]>(
        one(source) + path`/schemas/${schema}/tables`,
      ),
    sync: (source: string, tables: string[]) => send('POST', `${one(source)}/sync`, { tables }),
    topics: (source: string) => compute<{ name: string; partitions: number }[]>(`${one(source)}/topics`),
    previewTopic: (body: Definitions) => compute<TopicPreview>(`${base}/streams/preview`, body),
  };
}
