import { expect } from 'vitest';

/** Facts of OCSF 1.8.0 (https://schema.ocsf.io/1.8.0), for the classes and objects that Belay writes. */
const BASE = {
  required: ['activity_id', 'category_uid', 'class_uid', 'metadata', 'severity_id', 'time', 'type_uid'],
  optional: [
    'activity_name',
    'category_name',
    'class_name',
    'message',
    'severity',
    'status',
    'status_id',
    'type_name',
    'unmapped',
  ],
};
const CLASSES = {
  3004: {
    name: 'Entity Management',
    required: ['entity'],
    optional: ['actor'],
    activities: {
      1: 'Create',
      3: 'Update',
      4: 'Delete',
      6: 'Enroll',
      7: 'Unenroll',
      8: 'Enable',
      9: 'Disable',
    },
  },
  6003: {
    name: 'API Activity',
    required: ['actor', 'api', 'src_endpoint'],
    optional: ['resources'],
    activities: { 1: 'Create', 2: 'Read', 3: 'Update', 4: 'Delete', 99: 'Other' },
  },
  7001: {
    name: 'Remediation Activity',
    required: ['command_uid'],
    optional: [],
    activities: { 1: 'Isolate', 2: 'Evict', 3: 'Restore', 99: 'Other' },
  },
};
const CATEGORIES = { 3: 'Identity & Access Management', 6: 'Application Activity', 7: 'Remediation' };
const SEVERITIES = ['Unknown', 'Informational', 'Low', 'Medium', 'High'];
const STATUSES = ['Unknown', 'Success', 'Failure'];
const OBJECTS = {
  metadata: {
    required: ['product', 'version'],
    optional: ['uid', 'log_name', 'event_code', 'correlation_uid', 'sequence'],
  },
  product: { required: ['name'], optional: ['vendor_name'] },
  actor: { required: [], optional: ['user', 'app_name'] },
  user: { required: ['name'], optional: [] },
  api: { required: ['operation'], optional: [] },
  src_endpoint: { required: ['name'], optional: [] },
  resources: { required: ['uid'], optional: ['type'] },
  entity: { required: ['uid'], optional: ['type'] },
};

function expectAttributes(object, { required, optional }) {
  const names = Object.keys(object);
  expect(names).not.toEqual([]);
  expect(names).toEqual(expect.arrayContaining(required));
  expect([...required, ...optional]).toEqual(expect.arrayContaining(names));
  for (const [name, value] of Object.entries(object)) {
    if (OBJECTS[name]) for (const each of [value].flat()) expectAttributes(each, OBJECTS[name]);
    else if (/_id$|^(class|category|type)_uid$|^time$|^sequence$/.test(name))
      expect(value).toSatisfy(Number.isInteger);
    else expect(value).toBeTypeOf(name === 'unmapped' ? 'object' : 'string');
  }
}

/** Checks JSON lines, and returns their events. */
export function expectOcsf(lines) {
  const events = lines
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  for (const event of events) {
    const { name, required, optional, activities } = CLASSES[event.class_uid];
    expectAttributes(event, {
      required: [...BASE.required, ...required],
      optional: [...BASE.optional, ...optional],
    });
    expect(event).toMatchObject({
      class_name: name,
      category_uid: Math.floor(event.class_uid / 1000),
      category_name: CATEGORIES[event.category_uid],
      activity_name: activities[event.activity_id],
      type_uid: event.class_uid * 100 + event.activity_id,
      type_name: `${name}: ${event.activity_name}`,
      severity: SEVERITIES[event.severity_id],
      status: STATUSES[event.status_id],
      metadata: { version: '1.8.0' },
    });
  }
  expect(new Set(events.map(({ metadata }) => metadata.uid)).size).toBe(events.length);
  return events;
}
