import type { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import type { ArgoCdConfig } from '../../imports/config';
import { applicationName, ARGOCD_API_VERSION, type ArgoCdSettings } from '../build/argocd/applications';
import { argoCdSettings } from '../build/argocd/objects';
import { soundValue } from '../config/members';
import { argocd } from '../config/schema/argocd';
import { inputFinding } from '../data/findings/finding';
import { originIn } from '../data/findings/place';
import { plainProps } from './props';
import { Recorder } from './recorder';
import { environmentOf } from './records';

export type ArgoCdProps = ArgoCdConfig;

/**
 * An Environment's AppProject, an Application for each folder of its manifests, and a root Application that keeps them
 * current. They point at the folders that the command writes. The `argocd` prop of an Environment makes one of these.
 */
export class ArgoCd extends Construct {
  private readonly _settings: ArgoCdSettings;

  constructor(scope: Construct, id: string, props: ArgoCdProps) {
    super(scope, id);
    const recorder = Recorder.of(this);
    const recorded = recorder.recordProps(this, props, ArgoCd, ['argocd']);
    const [outline] = soundValue<ArgoCdConfig>(
      { value: plainProps(props), origin: originIn(undefined) },
      argocd,
      [],
      () => undefined,
    );
    this._settings = argoCdSettings(recorder.chart.node.id, outline?.value ?? { repoURL: '' });
    if (environmentOf(this)) recorder.add({ kind: 'argocd', construct: this, props: recorded });
    else {
      const message = `${this.node.path} points at the folders of an Environment, and is in none. Move it, or remove it.`;
      recorder.findings.push(inputFinding('invalid-value', message, recorded?.origin()));
    }
  }

  /** The root Application, to patch. */
  get apiObject(): ApiObject {
    return this.application('root');
  }

  /** The AppProject, to patch. */
  get project(): ApiObject {
    return this._object('project', 'AppProject', this._settings.project);
  }

  /** An Application, to patch. It is named as its file in `dist/ENV/argocd`: `root`, `operator`, `ns.NAMESPACE` or `app.NAME`. */
  application(name: string): ApiObject {
    const settings = this._settings;
    return this._object(name, 'Application', applicationName({ name: settings.environment, argocd: settings }, name));
  }

  /** Which Applications there are follows from all the other objects, so each is made when it is asked for. */
  private _object(id: string, kind: string, name: string): ApiObject {
    const recorder = Recorder.of(this);
    recorder.build.invalidate();
    const metadata = { name, namespace: this._settings.namespace };
    return recorder.manifest(this, id, { apiVersion: ARGOCD_API_VERSION, kind, metadata });
  }
}
