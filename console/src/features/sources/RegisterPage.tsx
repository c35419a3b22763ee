import { AddressTabs } from '../../design/address';
import { Page } from '../../design/Page';
import { useProject } from '../projects/useProject';
import { FromDatabase } from './FromDatabase';
import { FromFiles } from './FromFiles';
import { FromKafka } from './FromKafka';

export default function RegisterPage() {
  return (
    <Page title="Register a table" parent={{ label: 'Sources', to: useProject().link('tables') }}>
      <AddressTabs
        tabs={{
          Files: <FromFiles />,
          Database: <FromDatabase kind="database" />,
          Hive: <FromDatabase kind="hive" />,
          Kafka: <FromKafka />,
        }}
      />
    </Page>
  );
}
