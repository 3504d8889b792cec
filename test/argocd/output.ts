import { objectsIn, renderEnv } from '../support/render';

export const argocd = { repoURL: 'https://git.example.com/infra.git' };

/** A render with Argo CD, read as Argo CD would: by the paths of its Applications. */
export function synced(environment: object, files?: Record<string, unknown>) {
  const result = renderEnv({ argocd, ...environment }, files);
  const applications = result.objects.filter(({ kind }) => kind === 'Application');
  const ownersOf = (file: string) =>
    applications.filter(({ spec }) => `dist/${file}`.startsWith(`${spec.source.path}/`));
  const applicationOf = (kind: string, name: string) => {
    const isIt = (object: any) => object.kind === kind && object.metadata.name === name;
    const holdsIt = (text: string) => text.includes(`\nkind: ${kind}\n`) && objectsIn(text).some(isIt);
    return ownersOf(Object.entries(result.files).find(([, text]) => holdsIt(text))![0])[0];
  };
  return Object.assign(result, { applications, ownersOf, applicationOf });
}

export const waveOf = (object: any) => Number(object.metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? 0);

export function isKept(object: any) {
  const options = object.metadata.annotations?.['argocd.argoproj.io/sync-options']?.split(',') ?? [];
  return options.includes('Prune=false') && options.includes('Delete=false');
}
