import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { CONFIG_CONSTRAINTS } from '../../kube/schema/config-constraints';
import { pathInRepository } from '../output/repository';

export interface Checkout {
  /** The URL of `origin`, if Argo CD could use it. */
  readonly origin: string | undefined;
  /** The way from the repository's root to the folder: empty at the root, and outside any repository. */
  readonly prefix: string;
}

/** Over HTTP a user name is often a token. Over SSH it is part of the address. */
export function withoutCredentials(url: string): string {
  if (/^https?:/i.test(url)) return url.replace(/^(\w+:\/\/)[^/]*@/, '$1').replace(/\?.*/, '');
  return url.replace(/^([\w+]+:\/\/[^/:@]*):[^/]*@/, '$1@');
}

/** Where a folder, which need not exist yet, is in Git. */
export function checkoutOf(directory: string): Checkout {
  const path = pathInRepository(directory);
  if (path === undefined) return { origin: undefined, prefix: '' };
  const prefix = path === '.' ? '' : path;
  const root = resolve(directory, prefix.replace(/[^/]+/g, '..'));
  const { status, stdout } = spawnSync('git', ['config', '--get', 'remote.origin.url'], {
    cwd: root,
    encoding: 'utf8',
  });
  const url = withoutCredentials(status === 0 ? stdout.trim() : '');
  const isRemote = !url.startsWith('file:') && CONFIG_CONSTRAINTS.repositoryUrl(url) === undefined;
  return { origin: isRemote ? url : undefined, prefix };
}
