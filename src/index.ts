import * as api from './api';
import { offerToScripts } from './config/load/script/modules';

offerToScripts(api);

export * from './api';
