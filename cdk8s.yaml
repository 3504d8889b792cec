# `cdk8s synth` empties its output folder first, so that folder is not dist/.
# The app brings dist/ up to date, and leaves a copy of it there.
language: typescript
app: npm run --silent synth
output: .cdk8s.out
