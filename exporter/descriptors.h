#pragma once

/* Raises the limit on open files, and tells the sysfs reader its share. Before there are threads.
 */
void descriptors_budget(void);
