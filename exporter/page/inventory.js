// Asks what the phy collector knows of the chosen thing, and of nothing else.

/**
 * With the fabric collector, the inventory knows a port of this host only as a cable's end.
 * The port comes first, and then its far end if the inventory can know that end.
 * @param {HostPort} port @param {Fabric} fabric @returns {Site[]}
 */
export function sitesOf({ device, port, port_guid: portGuid }, fabric) {
  for (const { ends } of portGuid ? fabric.cables.values() : []) {
    const own = ends.find((end) => end.port_guid === portGuid);
    if (own) return [own, ...ends.filter((end) => end !== own)];
  }
  return [{ device, port }];
}

/** @param {Site} site */
const nameOf = (site) => site.guid ?? site.device ?? "";

/** @param {string} target */
const asParameter = (target) => `target=${encodeURIComponent(target)}`;

/** @param {InventoryReport} report @returns {Inventory} */
const unpack = ({ cables, switches, adapters }) => ({
  ends: cables.flatMap(({ ends }) => ends),
  chassis: [...switches, ...adapters],
});

/** @param {Inventory | undefined} inventory @param {Site} site */
export const endAt = (inventory, site) =>
  inventory?.ends.find((end) => nameOf(end) === nameOf(site) && end.port === site.port);

/** @param {Inventory} inventory @param {Site} site */
export const chassisAt = (inventory, site) =>
  inventory.chassis.find((chassis) => nameOf(chassis) === nameOf(site));

/**
 * Only an end's node can say why the end has no module. A node comes with all its cables, so the
 * node is asked for only then, and without readings.
 * @param {Cable} cable @param {(route: string) => Promise<InventoryReport>} ask
 */
async function fetchCable({ ends }, ask) {
  const ports = ends.map(({ guid, port }) => asParameter(`${guid}:${port}`));
  const inventory = unpack(await ask(`inventory?${ports.join("&")}`));
  const nodes = ends
    .filter((end) => !endAt(inventory, end)?.module)
    .map(({ guid }) => asParameter(guid));
  if (!nodes.length) return inventory;
  const { chassis } = unpack(await ask(`inventory?readings=false&${nodes.join("&")}`));
  return { ...inventory, chassis };
}

/**
 * Gives nothing while the collector is off.
 * @param {Choice} choice @param {Fabric} fabric @param {Status | undefined} status
 * @param {(route: string) => Promise<InventoryReport>} ask
 * @returns {Promise<Inventory | undefined>}
 */
export async function fetchInventory({ node, cable, port }, fabric, status, ask) {
  if (!status || status.collectors_off.includes("phy")) return undefined;
  if (cable) return fetchCable(cable, ask);
  if (node) return unpack(await ask(`inventory?${asParameter(node.guid)}`));
  // The collector reads neither an Ethernet port nor a port without a cable of its own.
  if (port?.link_layer !== "InfiniBand" || (port.role ?? "cable") !== "cable") return undefined;
  const sites = sitesOf(port, fabric);
  return { ...unpack(await ask(`inventory?${asParameter(nameOf(sites[0]))}`)), sites };
}
