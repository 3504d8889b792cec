import { printTypeScript } from '../../config/print-typescript';
import type { Data } from '../../data/values';

export function typeScriptConfig(config: Data): string {
  return `import { defineConfig } from 'cdk8s-openclaw';\n\nexport default defineConfig(${printTypeScript(config)});\n`;
}
