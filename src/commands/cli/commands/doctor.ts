import { Command } from 'commander';
import { hasErrors } from '../../../data/findings/finding';
import { announce } from '../../../data/findings/progress';
import { doctor, type DoctorOptions } from '../../doctor/doctor';
import { manifestOptions } from '../config';
import { withExamples, withFindingsFlags, withManifestFlags, withNote, type FormatFlags } from '../options';
import { answering, printVerdict } from '../results';

type Flags = FormatFlags & Pick<DoctorOptions, 'env' | 'config' | 'kubeconfig' | 'context'>;

function run(paths: string[], flags: Flags): Promise<void> {
  const examine = async (): Promise<void> => {
    const options = await manifestOptions(paths, flags);
    announce('reading the cluster', true);
    const findings = await doctor({ ...flags, ...options });
    printVerdict(!hasErrors(findings), findings, flags);
  };
  return answering(flags, examine, true);
}

export function doctorCommand(): Command {
  const command = new Command('doctor')
    .description('Compare a live cluster with the manifests. It only reads, through kubectl.')
    .option('--kubeconfig <file>', "the kubeconfig; kubectl's own by default")
    .option('--context <name>', 'a context of the kubeconfig; the current one by default')
    .action(run);
  withNote(
    command,
    "It needs get and list on openclawinstances, openclawclusterdefaults, customresourcedefinitions, networkpolicies, a network plugin's own policies and the operator's deployments, and on the deployments, services and configmaps of any proxies. It reads no Secret. It exits 1 if a finding is an error.",
  );
  return withExamples(withFindingsFlags(withManifestFlags(command)), {
    'doctor --env prod --context prod': 'Compare an environment with its cluster',
    'doctor instance.yaml': 'Ask why the cluster does not do what one manifest says',
  });
}
