import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

const ranges = (list: string) => list.split(/\s+/).map((range) => ipaddr.parseCIDR(range));

// The IANA special-purpose registries, and multicast.
const SPECIAL_V4 = ranges(`0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.0.2.0/24 192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.168.0.0/16 192.175.48.0/24 198.18.0.0/15
  198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4`);
const SPECIAL_V6 = ranges('2001::/23 2001:db8::/32 2002::/16 2620:4f:8000::/48 3fff::/20');
// Everything else is refused, and with it the mapped and NAT64 spellings of IPv4 addresses.
const GLOBAL_V6 = ipaddr.parseCIDR('2000::/3');

const LOCAL_NAME = /^[^.]*\.?$|\.(localhost|local|internal|home\.arpa)\.?$/;

export function isPublicAddress(text: string): boolean {
  if (!isIP(text) || text.includes('%')) return false;
  const address = ipaddr.parse(text);
  if (address.kind() === 'ipv4') return !SPECIAL_V4.some((range) => address.match(range));
  return address.match(GLOBAL_V6) && !SPECIAL_V6.some((range) => address.match(range));
}

/** Whether a URL is HTTPS and its host could be public. Where a name really leads is checked on connecting. */
export function looksPublic({ protocol, hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  return protocol === 'https:' && (isIP(host) ? isPublicAddress(host) : !LOCAL_NAME.test(host));
}
