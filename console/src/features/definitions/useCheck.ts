import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { failureOf } from '../../api/client';
import { definitionsApi, type Definitions } from '../../api/definitions';
import { useProject } from '../projects/useProject';

/** What the server would do with some definitions, kept up to date as they change. `body` must be memoized. */
export function useCheck(body: Definitions | string | null) {
  const [settled] = useDebouncedValue(body, 300);
  const query = useQuery({
    ...definitionsApi(useProject().name).check(settled ?? ''),
    enabled: settled !== null,
    placeholderData: keepPreviousData,
  });
  const failure = body === null ? undefined : failureOf(query.error);
  const isCurrent = settled === body && !query.isFetching;
  return {
    body,
    failure,
    isCurrent,
    /** The newest outcome, which may be of an earlier body. */
    outcome: body === null ? undefined : query.data,
    isValid: body !== null && isCurrent && query.isSuccess,
  };
}

export type Check = ReturnType<typeof useCheck>;
