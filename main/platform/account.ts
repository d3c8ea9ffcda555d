import { userInfo } from 'node:os';

export function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container can run under a user id that has no account.
    return `user ${process.getuid?.()}`;
  }
}
