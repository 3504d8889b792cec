import { execSync } from 'node:child_process';

/** Tests run the bundled command, as users do, so it must be as new as the source. */
export default function setup() {
  execSync('npm run --silent build:command', { stdio: 'inherit' });
}
