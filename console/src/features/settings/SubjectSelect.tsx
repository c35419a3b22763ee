import { Select, type SelectProps } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { projectApi, type Subject } from '../../api/projects';
import { useProject } from '../projects/useProject';

export const keyOf = ({ type, name }: Subject) => `${type}:${name}`;

export function subjectOf(key: string): Subject {
  return { type: key.startsWith('user:') ? 'user' : 'group', name: key.slice(key.indexOf(':') + 1) };
}

export const describeSubject = ({ type, name }: Subject) => (type === 'group' ? `${name} (group)` : name);

export function SubjectSelect(props: SelectProps) {
  const subjects = useQuery(projectApi(useProject().name).subjects).data ?? [];
  const data = subjects.map((subject) => ({ value: keyOf(subject), label: describeSubject(subject) }));
  return <Select label="User or group" required searchable data={data} {...props} />;
}
