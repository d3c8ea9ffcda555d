#!/usr/bin/env node
import { onSupportedNode, runBelay } from './launcher.mjs';

await onSupportedNode();
await runBelay();
