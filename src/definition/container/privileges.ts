import { addNotice, type Setting } from '../draft.ts';

const unconfinedOptions = ['seccomp=unconfined', 'apparmor=unconfined', 'label=disable'];
export const noNewPrivileges = 'no-new-privileges';

function isAllowed(setting: Setting, what: string): boolean {
  const { allowPrivileged } = setting.draft.sources;
  if (!allowPrivileged) addNotice(setting, `${what} is not granted without allowPrivileged`);
  return allowPrivileged;
}

function addOnce(list: string[], item: string): void {
  if (!list.includes(item)) list.push(item);
}

const capabilityName = (name: string): string => name.toUpperCase().replace(/^CAP_/, '');

export function setPrivileged(setting: Setting): void {
  if (isAllowed(setting, 'privileged')) setting.container.privileged = true;
}

export function addCapability(setting: Setting, name: string): void {
  if (isAllowed(setting, `capAdd ${name}`)) addOnce(setting.container.capAdd, capabilityName(name));
}

export function dropCapability({ container }: Setting, name: string): void {
  addOnce(container.capDrop, capabilityName(name));
}

export function addSecurityOption(setting: Setting, written: string): void {
  const option = written.replace(':', '=').replace(/=true$/, '');
  const what = `securityOpt ${written}`;
  if (option !== noNewPrivileges && !unconfinedOptions.includes(option)) {
    addNotice(setting, `${what} is ignored: it has no Kubernetes equivalent`);
  } else if (option === noNewPrivileges || isAllowed(setting, what)) {
    addOnce(setting.container.securityOpt, option);
  }
}
